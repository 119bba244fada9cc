/* A cluster matches if its texts have every typed word between them. Failing that, the text is taken for a
 * paste, and each cluster scores by how rare the words are that it has. */
#include "schema/search/search.h"

#include "schema/search/words.h"

#include <math.h>

/* A pasted word that more texts and clusters have than this tells too little to be worth its time. */
enum { MOST_ROWS_OF_A_PASTED_WORD = 3000, LONGEST_TELLING_WORD = 24 };
enum { MOST_TEXTS_OF_A_LONE_WORD = 3000, MOST_ROWS_OF_A_LONE_WORD = 50000 };
/* Of a paste, the clusters that have this part of the best score are kept. */
static const double LEAST_PART_OF_BEST = 0.5;
/* Where a word says what went wrong, it counts this much more than in a caller. */
static const double TELLING_KIND_FACTOR = 2;

struct cluster_search {
    struct search *search;
    struct error *error;
    size_t clusters;    /* one more than the highest number */
    uint32_t *found_of; /* by cluster: its place among those found, plus one */
    uint32_t *use_of;   /* likewise among the uses, for the current word */
    size_t first_use;   /* of the current word */
    size_t rows;        /* that were read for it */
    bool may_stop_early;
};

static void cluster_search_release_guard(struct cluster_search *work)
{
    free(work->found_of);
    free(work->use_of);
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
                *vector_add(&work->search->unindexed_texts) =
                    (struct unindexed_text){cluster, KINDS[i], text};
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
    word_use_list *uses = &work->search->uses;
    if (use.cluster >= work->clusters)
        return;
    uint32_t *place = &work->use_of[use.cluster];
    if (!*place) {
        *vector_add(uses) = use;
        *place = (uint32_t)uses->count;
    }
    struct word_use *known = &uses->items[*place - 1];
    if (use.kind < known->kind || (use.kind == known->kind && use.length < known->length))
        *known = use;
}

static bool note_uses_of_text(struct cluster_search *work, struct word_use use)
{
    struct query query = SEARCH_QUERY(work->search, "uses", use.text);
    for (; !is_over_budget(work) && query_next(&query); work->rows++) {
        use.cluster = (uint32_t)column_integer(&query, 0);
        note_use(work, use);
    }
    return query_finish(&query, work->error);
}

/* Adds to the search's uses. */
static bool find_uses(struct cluster_search *work, const char *word)
{
    struct search *search = work->search;
    memset(work->use_of, 0, work->clusters * sizeof *work->use_of);
    work->first_use = search->uses.count;
    work->rows = 0;
    FOR_EACH (own, &search->unindexed_texts)
        if (text_has_word(own->text, word, search->closest))
            note_use(work,
                     (struct word_use){own->cluster, own->kind, .text = own - search->unindexed_texts.items});
    GUARD(query_end)
    struct query query =
        has_trigram(word) ? SEARCH_QUERY(search, "texts_by_trigrams") : SEARCH_QUERY(search, "texts_by_scan");
    bind_text(&query, word);
    for (size_t texts = 1; !is_over_budget(work) && query_next(&query); work->rows++, texts++) {
        search->is_partial = work->may_stop_early &&
                             (texts > MOST_TEXTS_OF_A_LONE_WORD || work->rows > MOST_ROWS_OF_A_LONE_WORD);
        if (search->is_partial)
            break;
        enum match_kind kind = (enum match_kind)column_integer(&query, 1);
        const char *text = column_text(&query, 2);
        if (kind >= MATCH_KINDS || (kind == MATCH_MESSAGE && !search->with_messages) ||
            !text_has_word(text, word, search->closest))
            continue;
        struct word_use use = {
            .kind = kind, .is_indexed = true, .length = strlen(text), .text = column_integer(&query, 0)};
        if (!note_uses_of_text(work, use))
            return false;
    }
    return query_finish(&query, work->error);
}

/* `adds` says that a cluster may be found by this word alone. Other clusters' uses are dropped. */
static void score_uses(struct cluster_search *work, const char *word, bool adds)
{
    struct search *search = work->search;
    size_t kept = work->first_use, count = search->uses.count - work->first_use;
    double rarity = log1p((double)work->clusters / (double)MAX(count, 1));
    double weight = rarity * (double)MIN(strlen(word), LONGEST_TELLING_WORD);
    for (size_t i = work->first_use; i < search->uses.count; i++) {
        struct word_use use = search->uses.items[i];
        uint32_t *place = &work->found_of[use.cluster];
        if (!*place && !adds)
            continue;
        if (!*place) {
            vector_add(&search->found)->cluster = use.cluster;
            *place = (uint32_t)search->found.count;
        }
        struct found_cluster *found = &search->found.items[*place - 1];
        use.weight = use.kind < MATCH_FUNCTION ? TELLING_KIND_FACTOR * weight : weight;
        found->score += use.weight;
        found->words++;
        search->uses.items[kept++] = use;
    }
    search->uses.count = kept;
}

static void keep_found(struct cluster_search *work, size_t least_words, double least_score)
{
    struct search *search = work->search;
    size_t kept = 0;
    FOR_EACH (found, &search->found) {
        bool keeps = found->words >= least_words && found->score >= least_score;
        work->found_of[found->cluster] = keeps ? (uint32_t)kept + 1 : 0;
        if (keeps)
            search->found.items[kept++] = *found;
    }
    search->found.count = kept;
}

static bool find_all_words(struct cluster_search *work, const text_list *words)
{
    for (size_t i = 0; i < words->count && (!i || work->search->found.count); i++) {
        if (!find_uses(work, words->items[i]))
            return false;
        score_uses(work, words->items[i], i == 0);
        keep_found(work, i + 1, 0);
    }
    return true;
}

static bool find_closest(struct cluster_search *work)
{
    struct search *search = work->search;
    GUARD(vector_release) text_list words = pasted_words(&search->arena, search->text);
    search->closest = true;
    search->uses.count = 0;
    FOR_EACH (word, &words) {
        if (!find_uses(work, *word))
            return false;
        if (is_over_budget(work))
            search->uses.count = work->first_use;
        score_uses(work, *word, true);
    }
    double best = 0;
    FOR_EACH (found, &search->found)
        best = fmax(best, found->score);
    keep_found(work, 0, best * LEAST_PART_OF_BEST);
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
    work.may_stop_early = words.count == 1 && search->wants_only_best;
    if (!load_unindexed(&work) || (words.count <= MOST_TYPED_WORDS && !find_all_words(&work, &words)))
        return false;
    return search->found.count || words.count < search->least_pasted || find_closest(&work);
}

void search_release(struct search *search)
{
    vector_release(&search->crashed_hosts);
    vector_release(&search->found);
    vector_release(&search->uses);
    vector_release(&search->unindexed_texts);
    vector_release(&search->hits);
    vector_release(&search->hosts);
    arena_release(&search->arena);
}
