/* A request's body on disk. Runs of zeros become holes, so a sparse core takes little room. */
#pragma once

#include "base/error.h"

/* Uploads leave this much of the disk to the database. */
#define SPOOL_RESERVE (128 * MIB)

struct spool {
    char *path; /* NULL before spool_open */
    int fd;
    uint64_t size, unchecked;
};

/* Makes the folder, locks it against a second service, and empties it. Gives the lock's descriptor, or -1. */
int spool_folder_claim(const char *folder, struct error *error);

MUST_CHECK bool spool_open(struct spool *spool, const char *folder, struct error *error);
MUST_CHECK bool spool_write(struct spool *spool, const char *bytes, size_t size, struct error *error);
/* After this the file can be read by its path. */
MUST_CHECK bool spool_finish(struct spool *spool, struct error *error);
/* Removes the file. */
void spool_release(struct spool *spool);
