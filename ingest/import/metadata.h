/* `import metadata`: corrects where and when the stored crashes happened. A table with a bad row changes
 * nothing. Corrections are committed as they go, in turns with other writers, and applying one again does no
 * harm. */
#pragma once

#include "rules/classifier.h"

#include <jansson.h>

struct metadata_import {
    struct store *store;
    struct classifier *classifier;
    /* For a row that names no stored crash; the import fails once it has named them all. */
    void (*unknown_row)(const char *where, const char *name);
    json_t *label_keys; /* an object, which gets a key for each column that became a label */
    int64_t corrected, unchanged, unknown;
    bool rules_test_facts; /* for metadata.c: a corrected crash must be classified again */
};

/* Each row names crashes by `id` or by `source`. Its other cells are `time`, `host`, `cpu`, `cpu_model` or
 * labels, and rank as flags do. */
MUST_CHECK bool import_metadata_file(struct metadata_import *import, const char *path, struct error *error);
/* Matches checked patterns against the sources of all stored crashes; `unknown` counts those that none fits.
 */
MUST_CHECK bool import_metadata_patterns(struct metadata_import *import, const text_list *patterns,
                                         struct error *error);
