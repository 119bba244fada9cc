/* The functions that say where a crash happened. */
#pragma once

#include "analyzer/record/record.h"

/* Rises whenever the same record could get another signature, so that stored crashes are classified again. */
enum { SIGNATURE_VERSION = 1 };
enum { SIGNATURE_FUNCTIONS = 3 };

struct skip_pattern {
    const char *glob;
    size_t literal; /* the length of its start that has no wildcard */
    bool of_module;
};
typedef VECTOR(struct skip_pattern) skip_list;

/* Adds the lines of a .list file, copied into `arena`. */
void skip_list_add(skip_list *skip, struct arena *arena, const char *text);

/* The first meaningful functions, innermost first. */
struct site {
    const char *functions[SIGNATURE_FUNCTIONS];
    size_t count;
};

/* Both put their text in the record's arena. */
struct site site_of(struct record *record, const skip_list *skip);
/* The record must have its label. */
const char *signature_of(struct record *record, const struct site *site);
