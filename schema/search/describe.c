/* Ranks a search's clusters, says what matched in the first ones, and finds hosts. */
#include "schema/search/search.h"

#include "base/buffer.h"

/* Past this many hits, reading every cluster's size at once is the quicker way. */
enum { MOST_SIZES_ASKED_FOR = 5000 };
enum { LONGEST_HOST_SEARCH = 256 };

/* Sets the sizes of at least the clusters that were found. */
static bool read_sizes(struct search *search, struct error *error)
{
    FOR_EACH (found, &search->found)
        search->size_count = MAX(search->size_count, found->cluster + 1UL);
    uint32_t *sizes = arena_allocate(&search->arena, search->size_count, sizeof *sizes);
    search->sizes = sizes;
    if (search->found.count > MOST_SIZES_ASKED_FOR) {
        struct query query = SEARCH_QUERY(search, "sizes");
        while (query_next(&query))
            if ((size_t)column_integer(&query, 0) < search->size_count)
                sizes[column_integer(&query, 0)] += column_integer(&query, 1);
        return query_finish(&query, error);
    }
    FOR_EACH (found, &search->found) {
        int64_t crashes;
        if (!query_number(SEARCH_QUERY(search, "size", found->cluster), &crashes, error))
            return false;
        sizes[found->cluster] = (uint32_t)crashes;
    }
    return true;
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
    FOR_EACH (found, &search->found) {
        if (found->cluster >= search->size_count || !search->sizes[found->cluster])
            continue;
        struct search_hit hit = {found->cluster, found->score, .crashes = search->sizes[found->cluster]};
        search->total++;
        size_t place = search->hits.count;
        while (place && is_better(&hit, &search->hits.items[place - 1]))
            place--;
        if (place < most)
            *vector_insert(&search->hits, place) = hit;
        search->hits.count = MIN(search->hits.count, most);
    }
}

/* Keeps the heaviest of the distinct texts that matched, in that order. */
static void add_match(struct search_hit *hit, struct search_match match)
{
    size_t place = 0;
    while (place < hit->match_count &&
           (hit->matches[place].number != match.number || hit->matches[place].kind != match.kind))
        place++;
    if (place < hit->match_count)
        match.weight += hit->matches[place].weight;
    else if (hit->match_count < MOST_MATCHES)
        hit->match_count++;
    else if (match.weight > hit->matches[MOST_MATCHES - 1].weight)
        place = MOST_MATCHES - 1;
    else
        return;
    for (; place && hit->matches[place - 1].weight < match.weight; place--)
        hit->matches[place] = hit->matches[place - 1];
    hit->matches[place] = match;
}

static void add_matches(struct search *search)
{
    uint16_t *places = arena_allocate(&search->arena, search->size_count, sizeof *places);
    FOR_EACH (hit, &search->hits)
        places[hit->cluster] = (uint16_t)(hit - search->hits.items + 1);
    FOR_EACH (use, &search->uses) {
        if (use->cluster >= search->size_count || !places[use->cluster])
            continue;
        struct search_match match = {use->kind, .weight = use->weight};
        if (use->is_indexed)
            match.number = use->text;
        else
            match.text = search->unindexed_texts.items[use->text].text;
        add_match(&search->hits.items[places[use->cluster] - 1], match);
    }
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

static int shortest_first(const char *a, const char *b)
{
    return COMPARE(strlen(a), strlen(b)) ?: strcmp(a, b);
}

/* Keeps the `most` shortest names, each once. The texts are copied. */
static void offer_host(struct search *search, struct host_hit host, size_t most)
{
    size_t place = search->hosts.count;
    while (place && shortest_first(host.name, search->hosts.items[place - 1].name) <= 0)
        place--;
    if (place == most)
        return;
    if (place == search->hosts.count || strcmp(host.name, search->hosts.items[place].name))
        vector_insert(&search->hosts, place)->name = arena_copy(&search->arena, host.name);
    if (host.note)
        search->hosts.items[place].note = arena_copy(&search->arena, host.note);
    search->hosts.count = MIN(search->hosts.count, most);
}

static bool find_hosts(struct search *search, size_t most, struct error *error)
{
    const char *text = text_trim(arena_copy(&search->arena, search->text));
    if (!*text || strlen(text) > LONGEST_HOST_SEARCH)
        return true;
    GUARD(buffer_release) struct buffer pattern = {.limit = MIB};
    for (const char *next = text; *next; next++)
        buffer_printf(&pattern, "%s%c", strchr("%_\\", *next) ? "\\" : "", *next);
    FOR_EACH (host, &search->crashed_hosts)
        if (strcasestr(*host, text))
            offer_host(search, (struct host_hit){*host}, most);
    size_t found = search->hosts.count;
    int64_t longest =
        found && found == most ? (int64_t)strlen(search->hosts.items[found - 1].name) : INT32_MAX;
    struct query query =
        SEARCH_QUERY(search, "hosts", arena_format(&search->arena, "%%%s%%", buffer_text(&pattern)), longest,
                     !search->crashed_hosts.count);
    while (query_next(&query))
        offer_host(search, (struct host_hit){column_text(&query, 0), column_text(&query, 1)}, most);
    return query_finish(&query, error);
}

bool search_describe(struct search *search, size_t most, struct error *error)
{
    search->wants_only_best = true;
    if (!search_index_lag(search->store, &search->unindexed, error) || !search_clusters(search, error))
        return false;
    if (!search->sizes && !read_sizes(search, error))
        return false;
    keep_best(search, most);
    add_matches(search);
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
