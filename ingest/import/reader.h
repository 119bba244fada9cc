/* A thread that reads a file of records ahead of the one that stores them. It also classifies them while
 * the other is behind, and frees them, so that storing has a CPU to itself. */
#pragma once

#include "base/system/json_stream.h"
#include "rules/ruleset.h"

struct record_entry {
    size_t line;               /* 0: the file as a whole is at fault */
    struct record *record;     /* NULL if refused */
    char *reason;              /* why it was */
    const char *classified_by; /* the fingerprint of the rules, or NULL if the record is not classified */
};
typedef VECTOR(struct record_entry) record_entry_list;

struct record_reader;

/* The stream and the rules are the reader's to use until it is stopped. */
struct record_reader *record_reader_start(struct json_stream *stream, struct ruleset *rules,
                                          struct error *error);
void record_reader_stop(struct record_reader *reader);
DEFINE_GUARD(struct record_reader *, record_reader_stop)

/* The next entries, which hold until the next call; NULL at the end. There are none if a pipe has been silent
 * for a tenth of a second. */
const record_entry_list *record_reader_take(struct record_reader *reader);
