/* From the bytes of one core to a finding: the analysis, the symbols that it asks for, and the specimen. */
#pragma once

#include "ingest/child/child.h"

struct examination {
    struct image *image;
    const char *folder;      /* where the core was found, to look for binaries in as a last resort; or NULL */
    bool symbols_may_follow; /* make a specimen if any are lacking, whatever the options say */
    bool bytes_are_expensive; /* the specimen alone is not worth asking for more */
    struct finding finding;   /* the caller frees the record; the specimen holds until the next examination */
    struct error error;
};

enum outcome examine(struct child *child, struct examination *examination);
