#include "schema/crashes/clusters.h"

#include "base/encoding.h"
#include "base/time.h"
#include "schema/crashes/intern.h"
#include "schema/query.h"

enum { SHORTEST_ID = 12, ID_GROWTH = 4 };

#define START(name, ...) query_start(store, schema_assets, "crashes/clusters.sql:" name, __VA_ARGS__)

bool cluster_find(struct store *store, const char *id, int64_t *number, struct error *error)
{
    struct query query = START("by_prefix", id);
    *number = *id && query_next(&query) ? column_integer(&query, 0) : 0;
    bool several = *number && query_next(&query);
    if (query_finish(&query, error))
        return !several || failure(error, "several clusters start with '%s'; give more of the id", id);
    *number = 0;
    return false;
}

bool cluster_id_of(struct store *store, int64_t number, char id[CLUSTER_ID_SIZE], struct error *error)
{
    struct query query = START("id", number);
    snprintf(id, CLUSTER_ID_SIZE, "%s", query_next(&query) ? column_text(&query, 0) : "");
    return query_finish(&query, error);
}

bool cluster_now(struct store *store, int64_t *number, struct error *error)
{
    return query_number(START("now", *number), number, error);
}

bool cluster_id_of_crash(struct store *store, int64_t crash, char id[CLUSTER_ID_SIZE], struct error *error)
{
    int64_t number;
    return query_number(START("of_crash", crash), &number, error) && cluster_id_of(store, number, id, error);
}

struct cluster_row {
    int64_t number;           /* 0 if there is none */
    bool retired;             /* it is an alias */
    char id[CLUSTER_ID_SIZE]; /* that it has, or would get */
};

static bool look_up(struct store *store, const char *signature, struct cluster_row *row, struct error *error)
{
    char digest[SHA256_TEXT_SIZE];
    sha256_hex(signature, strlen(signature), digest);
    /* Of two signatures whose ids would be the same, the later gets a longer one. */
    for (size_t digits = SHORTEST_ID; digits < CLUSTER_ID_SIZE; digits += ID_GROWTH) {
        *row = (struct cluster_row){0};
        snprintf(row->id, sizeof row->id, "%.*s", (int)digits, digest);
        struct query query = START("by_id", row->id, signature);
        bool taken = query_next(&query);
        if (taken && column_integer(&query, 1)) {
            row->number = column_integer(&query, 0);
            row->retired = column_integer(&query, 2);
        }
        if (!query_finish(&query, error))
            return false;
        if (row->number || !taken)
            return true;
    }
    return failure(error, "%s: no id is free for the signature '%s'", store_path(store), signature);
}

bool signature_find(struct store *store, const char *signature, int64_t *number, struct error *error)
{
    struct cluster_row row;
    if (!look_up(store, signature, &row, error))
        return false;
    *number = row.number;
    return true;
}

bool signature_number(struct store *store, const char *signature, int64_t *number, struct error *error)
{
    struct cluster_row row;
    if (!look_up(store, signature, &row, error))
        return false;
    if (!row.number && !query_insert(START("add", row.id, signature), &row.number, error))
        return false;
    *number = row.number;
    return true;
}

bool cluster_for(struct store *store, const char *signature, int64_t *number, bool *is_new,
                 struct error *error)
{
    struct cluster_row row;
    *is_new = false;
    if ((*number = recall_text(store, KEY_CLUSTER, signature)))
        return true;
    if (!look_up(store, signature, &row, error))
        return false;
    *is_new = !row.number;
    if (*is_new && !query_insert(START("add", row.id, signature), &row.number, error))
        return false;
    if (row.retired && (!query_run(START("revive", row.number), error) ||
                        !query_run(START("forget_moves", row.number), error)))
        return false;
    *number = row.number;
    remember_text(store, KEY_CLUSTER, signature, *number);
    return true;
}

static int64_t day_of(const struct membership *member)
{
    return member->time.known ? member->time.value / DAY : -1;
}

static bool record_move(struct store *store, int64_t origin, int64_t destination, struct error *error)
{
    int64_t heir;
    if (!query_run(START("move", origin, destination), error) ||
        !query_run(START("share_trail", origin, destination), error) ||
        !query_number(START("heir", origin), &heir, error))
        return false;
    if (!heir)
        return true;
    forget_numbers(store); /* so that the next crash with its signature revives it */
    return query_run(START("retire", origin, heir), error);
}

bool cluster_count(struct store *store, const struct membership *from, const struct membership *to,
                   struct error *error)
{
    if (!query_run(START("count", to->cluster, day_of(to), to->label), error))
        return false;
    if (!from)
        return true;
    if (!query_run(START("uncount_last", from->cluster, day_of(from), from->label), error) ||
        !query_run(START("uncount", from->cluster, day_of(from), from->label), error))
        return false;
    return from->cluster == to->cluster || record_move(store, from->cluster, to->cluster, error);
}
