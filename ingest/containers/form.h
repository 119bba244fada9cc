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
    FORM_DEB,
    FORM_RPM,
    FORM_CPIO, /* as in an RPM */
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

/* Whether it holds files with names, and not one stream. */
static inline bool form_has_members(enum form form)
{
    return form == FORM_TAR || form == FORM_ZIP || form == FORM_DEB || form == FORM_CPIO;
}

/* Whether it is an ELF file but no core. What dwz and dwp write is neither a program nor a library. */
bool is_symbol_file(struct block head);
