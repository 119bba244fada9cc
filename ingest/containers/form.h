/* What a file is, by its first bytes and never by its name. */
#pragma once

#include "ingest/containers/stream.h"

enum form {
    FORM_OTHER,
    FORM_CORE,
    FORM_BINARY, /* an executable, a library or a debug file */
    FORM_ZSTD,
    FORM_GZIP,
    FORM_LZ4,
    FORM_XZ,
    FORM_BZIP2,
    FORM_TAR,
    FORM_ZIP,
    FORM_APPORT,
    FORM_COUNT
};

/* `head` is the first STREAM_PEEK bytes, or the whole file. */
enum form form_of(struct block head);
const char *form_name(enum form form);

/* Whether the cores inside can only be reached by reading the whole file. */
static inline bool form_is_streamed(enum form form)
{
    return form >= FORM_ZSTD;
}
