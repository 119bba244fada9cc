#include "server/work/readers.h"

#include "base/system/lock.h"

struct readers {
    pthread_mutex_t lock;
    pthread_cond_t freed;
    const char *database;
    struct store *idle[MOST_READERS];
    size_t idle_count, lent;
    pthread_mutex_t probe_lock;
    struct store *probe; /* NULL until it is needed */
};

struct readers *readers_new(const char *database)
{
    struct readers *readers = NEW(struct readers);
    *readers = (struct readers){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, database};
    return readers;
}

void readers_free(struct readers *readers)
{
    for (size_t i = 0; readers && i < readers->idle_count; i++)
        store_close(readers->idle[i]);
    if (readers)
        store_close(readers->probe);
    free(readers);
}

struct store *readers_borrow(struct readers *readers, struct error *error)
{
    LOCKED(&readers->lock);
    while (readers->lent == MOST_READERS)
        pthread_cond_wait(&readers->freed, &readers->lock);
    struct store *store = readers->idle_count ? readers->idle[--readers->idle_count]
                                              : store_open_reader(readers->database, error);
    readers->lent += store != NULL;
    return store;
}

void readers_return(struct readers *readers, struct store *store)
{
    if (!store)
        return;
    store_rollback(store);
    LOCKED(&readers->lock);
    readers->idle[readers->idle_count++] = store;
    readers->lent--;
    pthread_cond_broadcast(&readers->freed);
}

bool readers_probe(struct readers *readers, struct error *error)
{
    int64_t changes;
    LOCKED(&readers->probe_lock);
    if (!readers->probe)
        readers->probe = store_open_reader(readers->database, error);
    return readers->probe && store_changes(readers->probe, &changes, error);
}
