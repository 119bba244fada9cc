/* A copy of a database and of the binaries that were uploaded beside it, taken while others write. */
#pragma once

#include "schema/store.h"

struct backup {
    const char *path;                     /* of the copy; its binaries go to PATH.symbols */
    bool replace;                         /* an earlier copy may be there */
    int64_t crashes, bytes, symbol_files; /* results */
};

/* The copy holds every transaction that was committed before the call, and no part of a later one. It gets
 * its name only once it is whole and on disk. */
MUST_CHECK bool backup_take(struct store *store, struct backup *backup, struct error *error);
