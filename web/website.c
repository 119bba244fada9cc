#include "web/website.h"

#include "base/text.h"
#include "rules/classifier.h"
#include "rules/epidemiology/snapshot.h"
#include "web/format.h"
#include "web/pages/pages.h"
#include "web/queries.h"

#include <ctype.h>
#include <math.h>
#include <openssl/sha.h>

enum { LONGEST_PLAIN_KEY = 80, LONGEST_STEM = 40, NAME_HASH_BYTES = 8, MOST_LABELS = 1000 };

struct ranked {
    json_t *cohort;
    double cost;
    size_t order;
};
typedef VECTOR(struct ranked) ranking;

static int dearest_first(const void *a, const void *b)
{
    const struct ranked *first = a, *second = b;
    return first->cost != second->cost ? COMPARE(second->cost, first->cost)
                                       : COMPARE(first->order, second->order);
}

static void keep_dearest(ranking *ranked, size_t most)
{
    vector_sort(ranked, dearest_first);
    while (ranked->count > most)
        json_decref(ranked->items[--ranked->count].cohort);
}

typedef json_t *cohort_reader(struct store *store, const char *key, struct error *error);

/* The dearest if there are prices, and otherwise the largest. */
static bool list_cohorts(struct website *website, const char *kind, cohort_reader *read, size_t most,
                         json_t *list, struct error *error)
{
    GUARD(vector_release) ranking ranked = {0};
    GUARD(query_end) struct query query = web_query(website->store, "largest_cohorts");
    bind_text(&query, kind);
    bind_integer(&query, prices_given(&website->prices) ? -1 : (int64_t)most);
    bool good = true;
    for (size_t order = 0; good && query_next(&query); order++) {
        json_t *cohort = read(website->store, column_text(&query, 0), error);
        double cost = cohort_cost(cohort, &website->prices);
        *vector_add(&ranked) = (struct ranked){cohort, isnan(cost) ? 0 : cost, order};
        if (ranked.count > 2 * most)
            keep_dearest(&ranked, most);
        good = cohort != NULL;
    }
    keep_dearest(&ranked, most);
    FOR_EACH (each, &ranked)
        json_array_append_new(list, each->cohort);
    return good && query_finish(&query, error);
}

static bool list_hosts(struct website *website, size_t most, struct error *error)
{
    GUARD(query_end) struct query query = web_query(website->store, "gravest_hosts");
    bind_integer(&query, (int64_t)most);
    while (query_next(&query)) {
        GUARD(json_decref) json_t *lives = snapshot_host(website->store, column_text(&query, 0), error);
        if (!lives)
            return false;
        json_array_append(website->hosts, json_array_get(lives, 0));
    }
    return query_finish(&query, error);
}

static bool in_a_finding(const struct website *website, const char *label)
{
    const json_t *findings = json_object_get(website->overview, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (listed_at(json_array_get(findings, i), "labels", label))
            return true;
    return false;
}

/* A rare label may be the one that matters, so those in a finding come first. */
static bool assign_colours(struct website *website, struct error *error)
{
    size_t used = 0, index;
    json_t *cohort;
    for (int found = 1; found >= 0; found--)
        json_array_foreach (website->labels, index, cohort) {
            const char *label = member_text(cohort, "label");
            if (used == COLOURS || in_a_finding(website, label) != found)
                continue;
            struct query query = web_query(website->store, "label_number");
            bind_text(&query, website->colours[used].label = label);
            if (!query_finish_integer(&query, &website->colours[used++].number, error))
                return false;
        }
    return true;
}

static bool load(struct website *website, size_t most_listed, struct error *error)
{
    struct store *store = website->store;
    if (!snapshot_refresh(store, error) || !store_begin_read(store, error))
        return false;
    struct query count = web_query(store, "cluster_count");
    return query_finish_integer(&count, &website->cluster_count, error) &&
           (website->ruleset = ruleset_of_store(store, error)) &&
           (website->overview = snapshot_overview(store, error)) &&
           axis_of_store(store, &website->axis, error) &&
           list_cohorts(website, "cluster", snapshot_cluster, most_listed, website->clusters, error) &&
           list_cohorts(website, "label", snapshot_label, MOST_LABELS, website->labels, error) &&
           list_hosts(website, most_listed, error) && assign_colours(website, error);
}

struct website *website_open(struct store *store, const struct prices *prices, size_t most_listed,
                             struct error *error)
{
    GUARD(website_close) struct website *website = NEW(struct website);
    *website = (struct website){.store = store,
                                .prices = *prices,
                                .clusters = json_array(),
                                .labels = json_array(),
                                .hosts = json_array(),
                                .rule_clusters = json_object()};
    return load(website, most_listed, error) ? TAKE(website) : NULL;
}

void website_close(struct website *website)
{
    if (!website)
        return;
    store_rollback(website->store);
    ruleset_free(website->ruleset);
    json_decref(website->overview);
    json_decref(website->clusters);
    json_decref(website->labels);
    json_decref(website->hosts);
    json_decref(website->rule_clusters);
    map_release(&website->pages);
    free(website);
}

bool website_page(struct website *website, enum page_kind kind, const char *key, struct buffer *out,
                  struct error *error)
{
    static void (*const WRITERS[])(struct web_page *) = {
        [PAGE_OVERVIEW] = write_overview, [PAGE_CLUSTERS] = write_cluster_list,
        [PAGE_HOSTS] = write_host_list,   [PAGE_CLUSTER] = write_cluster,
        [PAGE_LABEL] = write_label,       [PAGE_HOST] = write_host};
    GUARD(arena_release) struct arena arena = {0};
    GUARD(json_decref) json_t *held = json_array();
    struct web_page page = {website, kind, key, out, &arena, held, error};
    WRITERS[kind](&page);
    return !page.failed && (!out->overflowed || failure(error, "%s would pass the limit of %zu bytes",
                                                        page_name(&arena, kind, key), out->limit));
}

static const char *safe_stem(struct arena *arena, const char *key)
{
    static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyz0123456789._-";
    size_t length = strlen(key);
    if (length <= LONGEST_PLAIN_KEY && !key[strspn(key, PLAIN)])
        return key;
    unsigned char digest[SHA256_DIGEST_LENGTH];
    char hash[2 * NAME_HASH_BYTES + 1], *stem = arena_copy_span(arena, key, MIN(length, LONGEST_STEM));
    for (char *at = stem; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)tolower((unsigned char)*at) : '-';
    SHA256((const unsigned char *)key, length, digest);
    return arena_format(arena, "%s~%s", stem, hex_encode(digest, NAME_HASH_BYTES, hash));
}

const char *page_name(struct arena *arena, enum page_kind kind, const char *key)
{
    static const char *const STARTS[] = {
        [PAGE_OVERVIEW] = "index",   [PAGE_CLUSTERS] = "clusters", [PAGE_HOSTS] = "hosts",
        [PAGE_CLUSTER] = "cluster-", [PAGE_LABEL] = "label-",      [PAGE_HOST] = "host-"};
    return arena_format(arena, "%s%s.html", STARTS[kind], key ? safe_stem(arena, key) : "");
}

const char *page_prologue(struct arena *arena, const char *name)
{
    return arena_format(arena, "<!doctype html>\n<html lang=\"en\" data-epicore-page=\"%s\">\n", name);
}

int colour_of_label(const struct website *website, const char *label)
{
    int colour = 0;
    while (colour < COLOURS && !(label && text_equal(website->colours[colour].label, label)))
        colour++;
    return colour;
}

int colour_of_number(const struct website *website, int64_t label)
{
    int colour = 0;
    while (colour < COLOURS && !(label && website->colours[colour].number == label))
        colour++;
    return colour;
}
