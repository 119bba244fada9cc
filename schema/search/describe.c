/* Ranks a search's clusters, says what matched in the first ones, and finds hosts. */
#include "schema/search/search.h"

#include "base/buffer.h"

/* Past this many hits, reading every cluster's size at once is the quicker way. */
enum { MOST_SIZES_ASKED_FOR = 5000 };
enum { MOST_TEXTS_OF_A_LONE_WORD = 10000, LONGEST_HOST_SEARCH = 256 };

static bool ask_sizes(struct search *search, struct error *error)
{
    FOR_EACH (hit, &search->hits)
        if (!query_number(SEARCH_QUERY(search, "size", hit->cluster), &hit->crashes, error))
            return false;
    return true;
}

static bool read_sizes(struct search *search, struct error *error)
{
    int64_t highest = 0;
    FOR_EACH (hit, &search->hits)
        highest = MAX(highest, hit->cluster);
    GUARD(free) int64_t *sizes = must_allocate((size_t)highest + 1, sizeof *sizes);
    struct query query = SEARCH_QUERY(search, "sizes");
    while (query_next(&query))
        if ((uint64_t)column_integer(&query, 0) <= (uint64_t)highest)
            sizes[column_integer(&query, 0)] += column_integer(&query, 1);
    FOR_EACH (hit, &search->hits)
        hit->crashes = sizes[hit->cluster];
    return query_finish(&query, error);
}

static bool is_better(const struct search_hit *a, const struct search_hit *b)
{
    if (a->score != b->score)
        return a->score > b->score;
    return a->crashes != b->crashes ? a->crashes > b->crashes : a->cluster < b->cluster;
}

/* A note may be on a cluster that has no crashes left, and that is no hit. */
static void keep_best(struct search *search, size_t most)
{
    GUARD(vector_release) VECTOR(struct search_hit) best = {0};
    FOR_EACH (hit, &search->hits) {
        if (!hit->crashes)
            continue;
        search->total++;
        size_t place = best.count;
        while (place && is_better(hit, &best.items[place - 1]))
            place--;
        if (place < most)
            *vector_insert(&best, place) = *hit;
        best.count = MIN(best.count, most);
    }
    search->hits.count = 0;
    FOR_EACH (hit, &best)
        *vector_add(&search->hits) = *hit;
}

static bool describe_match(struct search *search, int64_t cluster, struct search_match *match,
                           struct error *error)
{
    struct query query = SEARCH_QUERY(search, "match", match->number, cluster);
    if (query_next(&query)) {
        match->text = utf8_copy(&search->arena, column_text(&query, 0), RECORD_MOST_TEXT);
        match->crash_id = arena_copy(&search->arena, column_text(&query, 1));
    }
    return query_finish(&query, error);
}

static bool describe_hit(struct search *search, struct search_hit *hit, struct error *error)
{
    for (size_t i = 0; i < hit->match_count; i++)
        if (hit->matches[i].number && !describe_match(search, hit->cluster, &hit->matches[i], error))
            return false;
    struct query query = SEARCH_QUERY(search, "cluster", hit->cluster);
    if (query_next(&query)) {
        hit->id = arena_copy(&search->arena, column_text(&query, 0));
        hit->signature = arena_copy(&search->arena, column_text(&query, 1));
        hit->state = arena_copy(&search->arena, column_text(&query, 2));
    }
    return query_finish(&query, error);
}

static bool find_hosts(struct search *search, size_t most, struct error *error)
{
    const char *text = text_trim(arena_copy(&search->arena, search->text));
    if (!*text || strlen(text) > LONGEST_HOST_SEARCH)
        return true;
    GUARD(buffer_release) struct buffer pattern = {.limit = MIB};
    for (const char *next = text; *next; next++)
        buffer_printf(&pattern, "%s%c", strchr("%_\\", *next) ? "\\" : "", *next);
    struct query query = SEARCH_QUERY(
        search, "hosts", arena_format(&search->arena, "%%%s%%", buffer_text(&pattern)), (int64_t)most);
    while (query_next(&query))
        *vector_add(&search->hosts) = (struct host_hit){arena_copy(&search->arena, column_text(&query, 0)),
                                                        arena_copy(&search->arena, column_text(&query, 1))};
    return query_finish(&query, error);
}

bool search_describe(struct search *search, size_t most, struct error *error)
{
    search->most_texts = MOST_TEXTS_OF_A_LONE_WORD;
    if (!search_index_lag(search->store, &search->unindexed, error) || !search_clusters(search, error))
        return false;
    bool sized =
        search->hits.count > MOST_SIZES_ASKED_FOR ? read_sizes(search, error) : ask_sizes(search, error);
    if (!sized)
        return false;
    keep_best(search, most);
    FOR_EACH (hit, &search->hits)
        if (!describe_hit(search, hit, error))
            return false;
    return find_hosts(search, most, error);
}

json_t *search_hit_json(const struct search *search, const struct search_hit *hit)
{
    json_t *matches = json_array();
    for (const struct search_match *match = hit->matches; match < hit->matches + hit->match_count; match++)
        json_array_append_new(matches, json_pack("{ss ss? ss?}", "field", MATCH_NAMES[match->kind], "text",
                                                 match->text, "crash_id", match->crash_id));
    return json_pack("{ss ss? ss? ss? sI sb so}", "kind", "cluster", "id", hit->id, "signature",
                     hit->signature, "state", hit->state, "crashes", (json_int_t)hit->crashes, "exact",
                     !search->closest, "matches", matches);
}

json_t *host_hit_json(const struct host_hit *hit)
{
    return json_pack("{ss ss s[{ss ss}]}", "kind", "host", "host", hit->name, "matches", "field",
                     hit->note ? "note" : "host", "text", hit->note ? hit->note : hit->name);
}
