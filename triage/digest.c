#include "triage/digest.h"

#include "base/text.h"
#include "epidemiology/words.h"
#include "triage/health.h"
#include "triage/queries.h"
#include "triage/sources.h"
#include "triage/spike.h"

enum { MOST_LISTED = 10 };
static const char *const LISTS[] = {"new", "regressed", "spiking", "top"};

static struct query start(struct store *store, const char *name, int64_t since, int64_t until)
{
    struct query query = query_start(store, triage_assets, name);
    bind_integer(&query, since);
    bind_integer(&query, until);
    return query;
}

static void add_to_list(json_t *digest, const char *name, json_t *cluster)
{
    GUARD(free) char *count = must_format("%s_count", name);
    json_t *list = json_object_get(digest, name);
    count_member(digest, count, 1);
    if (json_array_size(list) < MOST_LISTED)
        json_array_append(list, cluster);
}

static bool add_clusters(struct store *store, json_t *digest, int64_t since, int64_t until,
                         struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        GUARD(free) char *count = must_format("%s_count", LISTS[i]);
        json_object_set_new(digest, LISTS[i], json_array());
        count_member(digest, count, 0);
    }
    struct query query = start(store, "digest.sql:clusters", since, until);
    GUARD(json_decref) json_t *clusters = rows_array(&query, error);
    json_t *cluster;
    size_t index;
    json_array_foreach (clusters, index, cluster) {
        const char *news = json_member_text(cluster, "news");
        struct surge surge = {0};
        if (!news && !surge_of(store, (int64_t)member_number(cluster, "number"), since, until, &surge, error))
            return false;
        add_to_list(digest, news ?: surge.is_spike ? "spiking" : "top", cluster);
        json_object_del(cluster, "number");
        json_object_del(cluster, "news");
    }
    return clusters != NULL;
}

static bool add_member(json_t *digest, const char *key, json_t *value)
{
    return value && !json_object_set_new(digest, key, value);
}

static json_t *read_digest(struct store *store, int64_t since, int64_t now, struct error *error)
{
    /* Hosts' clocks run a little ahead of this one. */
    int64_t until = now + MINUTE;
    GUARD(json_decref)
    json_t *digest = json_pack("{so so}", "since", time_json(since), "until", time_json(now));
    struct query query = start(store, "digest.sql:totals", since, until);
    GUARD(json_decref) json_t *totals = first_row(&query, error);
    if (!totals || json_object_update(digest, totals) || !add_clusters(store, digest, since, until, error) ||
        !add_member(digest, "sources", sources_health(store, error)))
        return NULL;
    json_object_set_new(digest, "troubles", health_troubles(store_path(store)));
    query = start(store, "digest.sql:suspects", since, until);
    return add_member(digest, "suspects", rows_array(&query, error)) ? TAKE(digest) : NULL;
}

json_t *digest_since(struct store *store, int64_t since, struct error *error)
{
    bool was_reading = store_in_transaction(store);
    int64_t now = time_now() / SECOND * SECOND;
    json_t *digest =
        store_begin_read(store, error) ? read_digest(store, since / SECOND * SECOND, now, error) : NULL;
    if (!was_reading)
        store_rollback(store);
    return digest;
}
