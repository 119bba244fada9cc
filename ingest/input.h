/* One file or object on its way through the pipeline, and what came of it. */
#pragma once

#include "base/buffer.h"
#include "ingest/containers/form.h"
#include "ingest/sources/stamp.h"
#include "net/reply.h"
#include "record/facts/facts.h"

/* The first read of an object: most cores' headers and notes fit. */
#define INPUT_FIRST_BYTES (32 * KIB)
/* A packed object up to this size is fetched whole, many at a time; a larger one is streamed to a child. */
#define INPUT_SMALL_BYTES MIB

struct companion {
    const char *source, *location; /* as for the input */
    bool guessed;                  /* no listing has shown that it exists */
    struct block text;             /* once fetched; a NUL follows it */
};

struct piece {
    uint64_t offset;
    struct block bytes;
};

struct input {
    struct arena arena;
    const char *source;      /* what users see; it holds no credentials */
    struct service *service; /* NULL for a local file */
    const char *location;    /* a path, or a key of the service; NULL if `pieces` has it all */
    const char *folder;      /* a local folder around it that may hold binaries; or NULL */
    const char *listed_in;   /* the folder or prefix that the user named, if it was found in one */
    bool named;              /* by the user, and not found in a folder or listing */
    bool backfill;           /* it was there when its source first answered, and so is no news */
    bool unmatched;          /* there are path patterns, and none fits it */
    uint64_t stamp;          /* changes whenever it or a companion does; 0 if unknown */
    struct version version;
    struct facts facts;
    VECTOR(struct companion) companions;

    VECTOR(struct piece) pieces; /* what has been fetched; the first starts at 0 */
    struct arena bytes;          /* of the pieces */
    uint64_t rounds;             /* of ranges */
    bool forwards_only;          /* ranges of it cannot be had */
    bool names_only;             /* its debug info is too much for a child */
};

struct input *input_new(const char *source);
/* Copies the bytes. */
void input_add_piece(struct input *input, uint64_t offset, const void *bytes, size_t size);
void input_drop_bytes(struct input *input);
void input_free(struct input *input);
DEFINE_GUARD(struct input *, input_free)

struct finding {
    struct record *record;
    struct block specimen; /* compressed; empty if none was made */
    uint64_t quota_key;    /* alike for crashes of one build with one stack and mechanism */
};

struct failure {
    const char *source, *reason;
    bool transient; /* the input itself may be sound: another attempt can succeed though it has not changed */
};
typedef VECTOR(struct failure) failure_list;

struct result {
    struct arena arena;
    struct input *input;
    enum form form;
    VECTOR(struct finding) findings;
    failure_list failures;
    bool unwanted; /* it was not read */
};

/* Takes the input. */
struct result *result_new(struct input *input);
void result_add_failure(struct result *result, const char *source, const char *reason, bool transient);
/* Drops the findings and failures. */
void result_clear(struct result *result);
void result_free(struct result *result);
DEFINE_GUARD(struct result *, result_free)
