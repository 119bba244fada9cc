/* Records in bulk, as `export` and `analyze --json` print them. */
#pragma once

#include "base/time.h"
#include "rules/classifier.h"

/* A commit writes each index page that it touched, so long transactions are cheaper. One ends sooner if
 * another writer waits. */
#define BULK_TRANSACTION_AGE (8 * SECOND)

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
