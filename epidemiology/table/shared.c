#include "epidemiology/table/shared.h"

#include "base/system/parallel.h"
#include "base/system/turns.h"

struct shared_table {
    struct turns turns;
    pthread_rwlock_t lock;
    struct crash_table table;
    int64_t updated; /* when the last update began */
};

size_t shared_table_width(void)
{
    return MAX(parallel_width(), 2);
}

struct shared_table *shared_table_new(void)
{
    struct shared_table *shared = NEW(struct shared_table);
    shared->turns.width = shared_table_width();
    shared->lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
    return shared;
}

void shared_table_free(struct shared_table *shared)
{
    if (shared)
        crash_table_release(&shared->table);
    free(shared);
}

static bool update(struct shared_table *shared, struct store *store, struct error *error)
{
    pthread_rwlock_wrlock(&shared->lock);
    int64_t began = time_monotonic();
    bool updated = crash_table_update(&shared->table, store, error);
    shared->updated = updated ? began : 0;
    store_rollback(store);
    pthread_rwlock_unlock(&shared->lock);
    return updated;
}

/* While crashes pour in, the store is always a little ahead. A reader does without those that came after its
 * own request, or each would wait for an update of its own, and no two would run together. */
static bool is_fresh(const struct shared_table *shared, struct table_version stored, int64_t asked)
{
    struct table_version held = shared->table.version;
    if (!shared->updated || held.edit != stored.edit)
        return false;
    return shared->updated >= asked || (held.changes == stored.changes && held.last == stored.last);
}

const struct crash_table *shared_table_borrow(struct shared_table *shared, struct store *store,
                                              struct error *error)
{
    int64_t asked = time_monotonic();
    turn_begin(&shared->turns);
    for (;;) {
        struct table_version stored;
        pthread_rwlock_rdlock(&shared->lock);
        bool read = table_version_read(store, &stored, error);
        if (read && is_fresh(shared, stored, asked))
            return &shared->table;
        pthread_rwlock_unlock(&shared->lock);
        store_rollback(store);
        if (!read || !update(shared, store, error)) {
            turn_end(&shared->turns);
            return NULL;
        }
    }
}

void shared_table_return(struct shared_table *shared)
{
    pthread_rwlock_unlock(&shared->lock);
    turn_end(&shared->turns);
}
