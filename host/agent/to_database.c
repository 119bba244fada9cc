#include "host/agent/outlet.h"

#include "schema/query.h"
#include "schema/samples/samples.h"

#define MOST_WAITING_BYTES (2 * MIB)

struct database {
    struct outlet outlet;
    struct store *store;
    struct buffer waiting; /* lines that the database has not taken yet */
};

static bool put_waiting(struct database *database, struct error *error)
{
    for (const char *line = buffer_text(&database->waiting), *end; (end = strchr(line, '\n'));
         line = end + 1) {
        GUARD(arena_release) struct arena arena = {0};
        GUARD(sample_release) struct sample sample = {0};
        if (sample_parse(line, end - line, &arena, &sample, error) &&
            !samples_put(database->store, &sample, 1, NULL, error))
            return false;
    }
    return true;
}

static bool put(struct outlet *outlet, const struct sample *sample, struct error *error)
{
    struct database *database = (struct database *)outlet;
    if (store_begin(database->store, error) && put_waiting(database, error) &&
        samples_put(database->store, sample, 1, NULL, error) && store_commit(database->store, error)) {
        buffer_release(&database->waiting);
        return true;
    }
    store_rollback(database->store);
    size_t before = database->waiting.size;
    database->waiting.limit = MOST_WAITING_BYTES;
    if (!sample_write(sample, &database->waiting))
        buffer_truncate(&database->waiting, before);
    return false;
}

static void release(struct outlet *outlet)
{
    struct database *database = (struct database *)outlet;
    store_close(database->store);
    buffer_release(&database->waiting);
}

struct outlet *outlet_to_database(const char *path, struct error *error)
{
    GUARD(store_close) struct store *store = store_open(path, STORE_CREATE, error);
    if (!store || !store_run(store, host_assets, "agent/to_database.sql", error))
        return NULL;
    struct database *database = NEW(struct database);
    *database = (struct database){{put, NULL, release}, TAKE(store)};
    return &database->outlet;
}
