/* The one line with which a command that changes something ends: "212 added, 1 failed, 4 new clusters". */
#pragma once

#include "base/common.h"

#include <jansson.h>

struct summary_count {
    const char *key; /* in JSON; NULL to leave it out there */
    int64_t value;
    const char *noun;    /* in the singular; may be NULL */
    const char *outcome; /* what became of them; with neither, the count is in JSON alone */
};
#define COUNTS(...) ((const struct summary_count[]){__VA_ARGS__, {0}})

/* Text has the first count, the others that are not zero, and then the remark, which brings its own separator
 * and may be NULL. JSON has every count and the members of `more`, whose reference is taken; it may be NULL.
 */
void print_summary(bool json, const struct summary_count *counts, const char *remark, json_t *more);
/* For the import of a table. It also names the columns that became labels, which are the keys of the object,
 * so that a heading that was not understood does not go unnoticed. */
void print_table_summary(bool json, const struct summary_count *counts, const json_t *label_keys);
