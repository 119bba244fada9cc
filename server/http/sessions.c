#include "server/http/sessions.h"

#include "base/map.h"
#include "base/system/lock.h"
#include "schema/query.h"

struct ended_sessions {
    pthread_mutex_t lock;
    struct writer *writer;
    struct map claims;
};

static void remember(struct ended_sessions *sessions, const char *claim)
{
    LOCKED(&sessions->lock);
    map_add(&sessions->claims, claim, strlen(claim))->value = sessions;
}

static int read_claims(struct store *store, void *sessions, struct error *error)
{
    struct query query = query_start(store, server_assets, "http/sessions.sql:current");
    while (query_next(&query))
        remember(sessions, column_text(&query, 0));
    return query_finish(&query, error) ? 0 : 500;
}

struct ended_sessions *ended_sessions_load(struct writer *writer, struct error *error)
{
    struct ended_sessions *sessions = NEW(struct ended_sessions);
    *sessions = (struct ended_sessions){PTHREAD_MUTEX_INITIALIZER, writer};
    if (!writer_run_alone(writer, read_claims, sessions, error))
        return sessions;
    ended_sessions_free(sessions);
    return NULL;
}

void ended_sessions_free(struct ended_sessions *sessions)
{
    if (!sessions)
        return;
    map_release(&sessions->claims);
    free(sessions);
}

static bool store_claim(struct store *store, UNUSED struct classifier *classifier, void *claim,
                        struct error *error)
{
    return query_run(query_start(store, server_assets, "http/sessions.sql:add", claim), error) &&
           store_run(store, server_assets, "http/sessions.sql:forget_expired", error);
}

bool session_end(struct ended_sessions *sessions, const char *claim, struct error *error)
{
    remember(sessions, claim);
    return writer_run(sessions->writer, store_claim, (void *)claim, error);
}

bool session_has_ended(struct ended_sessions *sessions, const char *claim)
{
    LOCKED(&sessions->lock);
    return map_get(&sessions->claims, claim, strlen(claim)) != NULL;
}
