/* A cluster matches if its texts have every typed word between them. Failing that, the text is taken for a
 * paste, and each cluster scores by how rare the words are that it has. */
#include "schema/search/search.h"

#include "schema/search/words.h"

#include <math.h>

/* A pasted word that more texts and clusters have than this tells too little to be worth its time. */
enum { MOST_ROWS_OF_A_PASTED_WORD = 3000, LONGEST_TELLING_WORD = 24 };
/* Of a paste, the clusters that have this part of the best score are kept. */
static const double LEAST_PART_OF_BEST = 0.5;
/* Where a word says what went wrong, it counts this much more than in a caller. */
static const double TELLING_KIND_FACTOR = 2;

/* The best text with the current word that a cluster has. */
struct word_use {
    uint32_t cluster;
    struct search_match match;
    size_t length;
};

struct unindexed_text {
    uint32_t cluster;
    enum match_kind kind;
    const char *text;
};

struct cluster_search {
    struct search *search;
    struct error *error;
    size_t clusters;  /* one more than the highest number */
    uint32_t *hit_of; /* by cluster: its place in the hits, plus one */
    uint32_t *use_of; /* likewise in `uses` */
    VECTOR(struct word_use) uses;
    VECTOR(struct unindexed_text) unindexed;
    size_t most_texts; /* for one word; 0 for all */
    size_t rows;       /* that were read for the current word */
};

static void cluster_search_release_guard(struct cluster_search *work)
{
    free(work->hit_of);
    free(work->use_of);
    vector_release(&work->uses);
    vector_release(&work->unindexed);
}

static bool load_unindexed(struct cluster_search *work)
{
    static const enum match_kind KINDS[] = {MATCH_NOTE, MATCH_TICKET, MATCH_SIGNATURE};
    struct query query = SEARCH_QUERY(work->search, "unindexed");
    while (query_next(&query)) {
        uint32_t cluster = (uint32_t)column_integer(&query, 0);
        for (int i = 0; i < (int)COUNT_OF(KINDS); i++) {
            const char *text = arena_copy(&work->search->arena, column_text(&query, 1 + i));
            if (text)
                *vector_add(&work->unindexed) = (struct unindexed_text){cluster, KINDS[i], text};
        }
    }
    return query_finish(&query, work->error);
}

static bool is_over_budget(const struct cluster_search *work)
{
    return work->search->closest && work->rows > MOST_ROWS_OF_A_PASTED_WORD;
}

static void note_use(struct cluster_search *work, struct word_use use)
{
    if (use.cluster >= work->clusters)
        return;
    uint32_t *place = &work->use_of[use.cluster];
    if (!*place) {
        *vector_add(&work->uses) = use;
        *place = (uint32_t)work->uses.count;
    }
    struct word_use *known = &work->uses.items[*place - 1];
    if (use.match.kind < known->match.kind ||
        (use.match.kind == known->match.kind && use.length < known->length))
        *known = use;
}

static bool note_uses_of_text(struct cluster_search *work, struct word_use use)
{
    struct query query = SEARCH_QUERY(work->search, "uses", use.match.number);
    for (; !is_over_budget(work) && query_next(&query); work->rows++) {
        use.cluster = (uint32_t)column_integer(&query, 0);
        note_use(work, use);
    }
    return query_finish(&query, work->error);
}

/* Fills `uses`. */
static bool find_uses(struct cluster_search *work, const char *word)
{
    const struct search *search = work->search;
    FOR_EACH (use, &work->uses)
        work->use_of[use->cluster] = 0;
    work->uses.count = work->rows = 0;
    FOR_EACH (own, &work->unindexed)
        if (text_has_word(own->text, word, search->closest))
            note_use(work, (struct word_use){own->cluster, {own->kind, own->text}});
    GUARD(query_end)
    struct query query =
        has_trigram(word) ? SEARCH_QUERY(search, "texts_by_trigrams") : SEARCH_QUERY(search, "texts_by_scan");
    bind_text(&query, word);
    for (size_t texts = 1; !is_over_budget(work) && query_next(&query); work->rows++, texts++) {
        work->search->is_partial = texts == work->most_texts;
        if (search->is_partial)
            break;
        enum match_kind kind = (enum match_kind)column_integer(&query, 1);
        const char *text = column_text(&query, 2);
        if (kind >= MATCH_KINDS || (kind == MATCH_MESSAGE && !search->with_messages) ||
            !text_has_word(text, word, search->closest))
            continue;
        struct word_use use = {.match = {kind, .number = column_integer(&query, 0)}, .length = strlen(text)};
        if (!note_uses_of_text(work, use))
            return false;
    }
    return query_finish(&query, work->error);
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

/* `adds` says that a cluster may be a hit by this word alone. */
static void score_uses(struct cluster_search *work, const char *word, bool adds)
{
    struct search *search = work->search;
    double rarity = log1p((double)work->clusters / (double)MAX(work->uses.count, 1));
    double weight = rarity * (double)MIN(strlen(word), LONGEST_TELLING_WORD);
    FOR_EACH (use, &work->uses) {
        uint32_t *place = &work->hit_of[use->cluster];
        if (!*place && !adds)
            continue;
        if (!*place) {
            vector_add(&search->hits)->cluster = use->cluster;
            *place = (uint32_t)search->hits.count;
        }
        struct search_hit *hit = &search->hits.items[*place - 1];
        use->match.weight = use->match.kind < MATCH_FUNCTION ? TELLING_KIND_FACTOR * weight : weight;
        hit->score += use->match.weight;
        hit->words++;
        add_match(hit, use->match);
    }
}

static void keep_hits(struct cluster_search *work, size_t least_words, double least_score)
{
    struct search *search = work->search;
    size_t kept = 0;
    FOR_EACH (hit, &search->hits) {
        bool keeps = hit->words >= least_words && hit->score >= least_score;
        work->hit_of[hit->cluster] = keeps ? (uint32_t)kept + 1 : 0;
        if (keeps)
            search->hits.items[kept++] = *hit;
    }
    search->hits.count = kept;
}

static bool find_all_words(struct cluster_search *work, const text_list *words)
{
    for (size_t i = 0; i < words->count && (!i || work->search->hits.count); i++) {
        if (!find_uses(work, words->items[i]))
            return false;
        score_uses(work, words->items[i], i == 0);
        keep_hits(work, i + 1, 0);
    }
    return true;
}

static bool find_closest(struct cluster_search *work)
{
    struct search *search = work->search;
    GUARD(vector_release) text_list words = pasted_words(&search->arena, search->text);
    search->closest = true;
    FOR_EACH (word, &words) {
        if (!find_uses(work, *word))
            return false;
        if (!is_over_budget(work))
            score_uses(work, *word, true);
    }
    double best = 0;
    FOR_EACH (hit, &search->hits)
        best = fmax(best, hit->score);
    keep_hits(work, 0, best * LEAST_PART_OF_BEST);
    return true;
}

bool search_clusters(struct search *search, struct error *error)
{
    int64_t highest;
    if (!query_number(SEARCH_QUERY(search, "clusters"), &highest, error))
        return false;
    size_t clusters = (size_t)highest + 1;
    GUARD(cluster_search_release)
    struct cluster_search work = {search, error, clusters, must_allocate(clusters, sizeof(uint32_t)),
                                  must_allocate(clusters, sizeof(uint32_t))};
    GUARD(vector_release) text_list words = typed_words(&search->arena, search->text);
    work.most_texts = words.count == 1 ? search->most_texts : 0;
    if (!load_unindexed(&work) || (words.count <= MOST_TYPED_WORDS && !find_all_words(&work, &words)))
        return false;
    return search->hits.count || words.count < search->least_pasted || find_closest(&work);
}

void search_release(struct search *search)
{
    vector_release(&search->hits);
    vector_release(&search->hosts);
    arena_release(&search->arena);
}
