/* Which release a crash is of, and when each release and each build was first seen. */
#pragma once

#include "record/record.h"
#include "schema/store.h"

/* Gives the connection the SQL function version_key(), of base/version.h. */
MUST_CHECK bool releases_register(struct store *store, struct error *error);

/* The rest is for crash_put. */

/* The number of its release's name, or 0. That is its label `release` or `version`, else the version in its
 * program's package note, else what `symbols push --release` said of its program's build. */
MUST_CHECK bool release_of(struct store *store, const struct record *record, int64_t *name,
                           struct error *error);
/* The build id of the shared library that holds a classified record's symbol, or NULL. */
const char *library_of(const struct record *record);

/* A crash, and the numbers of its rows; 0 where it has none. */
struct sighting {
    int64_t crash, build, modules, release;
    struct maybe time;
};
/* Notes its release and its builds as seen at its time. */
MUST_CHECK bool releases_note(struct store *store, const struct sighting *sighting, struct error *error);
