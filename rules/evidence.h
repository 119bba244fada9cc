/* A record's facts in words, for the terminal and the pages. */
#pragma once

#include "record/record.h"

/* What happened, in a sentence or two that name the place. The record must have its label. */
const char *evidence_verdict(struct arena *arena, const struct record *record);
/* Appends the facts that support the verdict, a sentence each. */
void evidence_list(struct arena *arena, const struct record *record, text_list *sentences);
/* "charge (billing.c:88)". */
const char *evidence_place(struct arena *arena, const struct frame *frame);
