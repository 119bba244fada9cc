/* A message from the queue, as far as the input that a worker makes of it; and the URLs of a queue. */
#include "fuzz.h"

#include "ingest/queue/address.h"
#include "ingest/queue/ticket.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ticket ticket;
    struct error error;
    if (ticket_read((const char *)data, size, &ticket, &error) == TICKET_SOUND && !ticket.poll) {
        GUARD(http_free) struct http *http = http_new((struct http_options){0});
        GUARD(input_free) struct input *input = ticket_input(&ticket, http, &error);
        if (input && strcmp(input->source, ticket.entry.source) != 0)
            abort();
    }
    if (queue_check_urls(arena_copy_span(&ticket.arena, data, size), &error) && !memmem(data, size, "://", 3))
        abort();
    ticket_release(&ticket);
    return 0;
}
