#include "schema/crashes/clusters.h"

#include "base/encoding.h"
#include "base/time.h"
#include "schema/crashes/intern.h"

enum { SHORTEST_ID = 12, ID_GROWTH = 4 };

#define START(name) query_start(store, schema_assets, "crashes/clusters.sql:" name)

bool cluster_find(struct store *store, const char *id, int64_t *number, struct error *error)
{
    struct query query = START("by_prefix");
    bind_text(&query, id);
    *number = *id && query_next(&query) ? column_integer(&query, 0) : 0;
    bool several = *number && query_next(&query);
    if (query_finish(&query, error))
        return !several || failure(error, "several clusters start with '%s'; give more of the id", id);
    *number = 0;
    return false;
}

bool cluster_id_of(struct store *store, int64_t number, char id[CLUSTER_ID_SIZE], struct error *error)
{
    struct query query = START("id");
    bind_integer(&query, number);
    snprintf(id, CLUSTER_ID_SIZE, "%s", query_next(&query) ? column_text(&query, 0) : "");
    return query_finish(&query, error);
}

bool cluster_id_of_crash(struct store *store, int64_t crash, char id[CLUSTER_ID_SIZE], struct error *error)
{
    int64_t number;
    struct query query = START("of_crash");
    bind_integer(&query, crash);
    return query_finish_integer(&query, &number, error) && cluster_id_of(store, number, id, error);
}

static bool run_on(struct query query, int64_t number, struct error *error)
{
    bind_integer(&query, number);
    return query_finish(&query, error);
}

static bool run_on_pair(struct query query, int64_t first, int64_t second, struct error *error)
{
    bind_integer(&query, first);
    return run_on(query, second, error);
}

static bool add_cluster(struct store *store, const char *id, const char *signature, int64_t *number,
                        struct error *error)
{
    struct query query = START("add");
    bind_text(&query, id);
    bind_text(&query, signature);
    return query_finish_insert(&query, number, error);
}

static bool find_or_add(struct store *store, const char *signature, int64_t *number, bool *is_new,
                        struct error *error)
{
    char digest[SHA256_TEXT_SIZE], id[CLUSTER_ID_SIZE];
    sha256_hex(signature, strlen(signature), digest);
    /* Of two signatures whose ids would be the same, the later gets a longer one. */
    for (size_t digits = SHORTEST_ID; digits < CLUSTER_ID_SIZE; digits += ID_GROWTH) {
        snprintf(id, sizeof id, "%.*s", (int)digits, digest);
        struct query query = START("by_id");
        bind_text(&query, id);
        bind_text(&query, signature);
        *is_new = !query_next(&query);
        *number = !*is_new && column_integer(&query, 1) ? column_integer(&query, 0) : 0;
        bool retired = *number && column_integer(&query, 2);
        if (!query_finish(&query, error))
            return false;
        if (*is_new)
            return add_cluster(store, id, signature, number, error);
        if (*number)
            return !retired ||
                   (run_on(START("revive"), *number, error) && run_on(START("forget_moves"), *number, error));
    }
    return failure(error, "%s: no id is free for the signature '%s'", store_path(store), signature);
}

bool cluster_for(struct store *store, const char *signature, int64_t *number, bool *is_new,
                 struct error *error)
{
    *is_new = false;
    if ((*number = recall_text(store, KEY_CLUSTER, signature)))
        return true;
    if (!find_or_add(store, signature, number, is_new, error))
        return false;
    remember_text(store, KEY_CLUSTER, signature, *number);
    return true;
}

static bool run_on_day(struct query query, const struct membership *member, struct error *error)
{
    bind_integer(&query, member->cluster);
    bind_integer(&query, member->time.known ? member->time.value / DAY : -1);
    return run_on(query, member->label, error);
}

static bool record_move(struct store *store, int64_t origin, int64_t destination, struct error *error)
{
    if (!run_on_pair(START("move"), origin, destination, error))
        return false;
    int64_t heir;
    struct query query = START("heir");
    bind_integer(&query, origin);
    if (!query_finish_integer(&query, &heir, error))
        return false;
    if (!heir)
        return true;
    forget_numbers(store); /* so that the next crash with its signature revives it */
    return run_on_pair(START("retire"), origin, heir, error);
}

bool cluster_count(struct store *store, const struct membership *from, const struct membership *to,
                   struct error *error)
{
    if (!run_on_day(START("count"), to, error))
        return false;
    if (!from)
        return true;
    return run_on_day(START("uncount_last"), from, error) && run_on_day(START("uncount"), from, error) &&
           (from->cluster == to->cluster || record_move(store, from->cluster, to->cluster, error));
}
