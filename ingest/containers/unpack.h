/* Opens containers within containers, and shows a visitor each plain file inside. */
#pragma once

#include "ingest/containers/form.h"
#include "record/facts/facts.h"

enum { UNPACK_MOST_DEPTH = 6 };
/* The most that one input may unpack to. */
#define UNPACK_MOST_BYTES (1024 * GIB)

struct unpacked {
    const char *member; /* "" for the input itself, else "#a.zip#cores/core.1" */
    enum form form;     /* FORM_CORE, FORM_BINARY or FORM_OTHER */
    struct stream *stream;
    const struct facts *facts; /* what the containers say of it */
};

struct visitor {
    /* May leave the stream unread. False ends the walk. */
    bool (*file)(void *context, const struct unpacked *file);
    /* A container cannot be read, from here on. */
    void (*damage)(void *context, const char *member, const char *reason);
    /* Called for each block that is unpacked. */
    void (*progress)(void *context);
    void *context;
};

/* `facts` are those known of the input beforehand; each file's own come after them. */
void unpack(struct stream *input, const struct facts *facts, const struct visitor *visitor);
