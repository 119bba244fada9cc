/* Whether a crash's signature can be trusted to say which bug it is. */
#pragma once

#include "record/record.h"

enum doubt {
    DOUBT_NONE,
    DOUBT_TRUNCATED, /* the core ends before its stack does */
    DOUBT_SYMBOLS,   /* the code that crashed has no name */
};

/* Of a classified record. */
enum doubt doubt_of(const struct record *record);
/* "truncated" or "no-symbols"; and the same as a sentence. NULL for none. */
const char *doubt_name(enum doubt doubt);
const char *doubt_sentence(enum doubt doubt);
