/* Records in bulk, as `export` and `analyze --json` print them. */
#pragma once

#include "rules/classifier.h"

struct crash_import {
    struct classifier *classifier;
    struct store *store;
    /* Hears of each record or file that cannot be read, by name and line. The others are still imported. */
    void (*refuse)(const char *reason);
    int64_t added, improved, unchanged, refused;
};

/* "-" is standard input. It commits as it goes, and importing a record again adds nothing. Fails only if the
 * store or the rules do. */
MUST_CHECK bool import_crashes(struct crash_import *import, const char *path, struct error *error);
