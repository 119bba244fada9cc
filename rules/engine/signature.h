/* The functions that say where a crash happened. */
#pragma once

#include "record/record.h"
#include "rules/engine/skip_list.h"

/* Rises whenever the same record could get another signature, so that stored crashes are classified again. */
enum { SIGNATURE_VERSION = 1 };
enum { SIGNATURE_FUNCTIONS = 3 };

/* The first meaningful functions, innermost first. */
struct site {
    const char *functions[SIGNATURE_FUNCTIONS];
    size_t count;
};

/* Both put their text in the record's arena. */
struct site site_of(struct record *record, struct skip_list *skip);
/* The record must have its label. */
const char *signature_of(struct record *record, const struct site *site);
