/* A message on the queue: where one input lies, and what `ingest` was told about it. It is JSON, and holds no
 * credentials and none of the input's bytes. */
#pragma once

#include "ingest/runs/selection.h"
#include "record/json.h"

enum { TICKET_FORMAT = 1 };
#define TICKET_MOST_BYTES (256 * KIB)

struct ticket {
    struct arena arena;
    json_t *poll; /* a listing's outcome, for the service; then there is no input */
    struct source_entry entry;
    text_list companions;
    const char *listed_in; /* the folder or prefix that was listed, in UTF-8; or NULL */
    /* Of the run that queued it. */
    struct facts flags;
    text_list path_patterns;
    struct maybe since;
    int64_t began, interval;
    bool again, no_specimens;
};

/* False for an input that only this process can reach: a pipe, or a URL with a credential in it. */
MUST_CHECK bool ticket_write(const struct selection *selection, const struct source_listing *listing,
                             const struct source_entry *entry, struct buffer *out, struct error *error);
/* `poll` is the body of POST /api/v1/polls. */
MUST_CHECK bool ticket_write_poll(json_t *poll, struct buffer *out, struct error *error);

enum ticket_reading { TICKET_SOUND, TICKET_MALFORMED, TICKET_TOO_NEW };
/* Release the ticket whatever the outcome. */
enum ticket_reading ticket_read(const char *bytes, size_t size, struct ticket *ticket, struct error *error);
void ticket_release(struct ticket *ticket);

/* The selection of the run that queued it, with a worker's own `options` for the rest. It borrows from both,
 * and from `scratch`. */
struct selection ticket_selection(const struct ticket *ticket, const struct reading_options *options,
                                  struct reading_options *scratch);
/* NULL if this process has no way to the input's bucket. */
struct input *ticket_input(const struct ticket *ticket, struct http *http, struct error *error);
