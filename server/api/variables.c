#include "server/api/variables.h"

#include "base/system/lock.h"
#include "base/text.h"
#include "ingest/runs/inspect.h"
#include "ingest/store/specimens.h"
#include "server/api/parts.h"
#include "server/work/readers.h"
#include "web/actions.h"

#define CRASH_PAGES "/crashes/"

/* Whoever may not read is sent to sign in, as for any page. */
bool variables_are_wanted(const struct exchange *exchange)
{
    return exchange->role >= ROLE_READ && text_starts_with(exchange->path, CRASH_PAGES) &&
           parameter(&exchange->query, "variables");
}

static int load_specimen(struct exchange *exchange, struct buffer *specimen, struct error *error)
{
    struct store *reader = readers_borrow(exchange->server->readers, error);
    int64_t number;
    int status = reader ? action_find_crash(reader, exchange->path + strlen(CRASH_PAGES), &number, error)
                        : MHD_HTTP_INTERNAL_SERVER_ERROR;
    if (!status && !specimen_unpack(reader, number, specimen, error))
        status = MHD_HTTP_INTERNAL_SERVER_ERROR;
    readers_return(exchange->server->readers, reader);
    return status;
}

/* Each takes a child process, so they take turns. */
int variables_read(struct exchange *exchange, struct record **record, struct error *error)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    if (exchange_disclosure(exchange) != DISCLOSE_ALL) {
        error_set(error,
                  "Variables are process memory, so they take the full token, or the service's own user, "
                  "and a service without --redact.");
        return MHD_HTTP_FORBIDDEN;
    }
    LOCKED(&turn);
    GUARD(buffer_release) struct buffer specimen = {.limit = SPECIMEN_MOST_BYTES};
    int status = load_specimen(exchange, &specimen, error);
    if (status)
        return status;
    if (!specimen.size) {
        error_set(error, "No specimen of this crash was kept, so its variables cannot be read.");
        return MHD_HTTP_NOT_FOUND;
    }
    *record = inspect_specimen(&exchange->server->for_uploads, &specimen, error);
    return *record ? 0 : MHD_HTTP_INTERNAL_SERVER_ERROR;
}
