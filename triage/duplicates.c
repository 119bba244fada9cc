#include "triage/duplicates.h"

#include "base/text.h"
#include "base/time.h"
#include "epidemiology/population/mechanism.h"
#include "epidemiology/words.h"
#include "schema/crashes/crashes.h"
#include "triage/queries.h"

#include <math.h>

enum {
    MOST_FUNCTIONS = 10,
    MOST_CANDIDATES = 300,
    SOUGHT_FUNCTIONS = 4,
    BEST_SCORE = 2 * (SOUGHT_FUNCTIONS - 1),
    NEAR_THE_TOP = 3,
    MOST_SUGGESTED = 5,
    FEWEST_FOR_A_TREND = 3
};
/* Each function of a stack weighs this much of the one that it called. */
static const double FADING = 0.75;
static const double SIMILAR = 0.6;

/* A cluster, as far as it is compared. */
struct outline {
    int64_t number, crashes;
    struct maybe first, last;
    struct record *record; /* a typical crash; NULL if it has none */
    const char *functions[MOST_FUNCTIONS];
    size_t count;
};

static void outline_release_guard(struct outline *cluster)
{
    record_free(cluster->record);
}

static bool outline_read(struct store *store, struct ruleset *ruleset, struct outline *cluster,
                         struct error *error)
{
    int64_t crash = 0;
    struct query query = TRIAGE_QUERY(store, "duplicates.sql:typical", cluster->number);
    if (query_next(&query)) {
        crash = column_integer(&query, 0);
        cluster->first = column_maybe(&query, 1);
        cluster->last = column_maybe(&query, 2);
        cluster->crashes = column_integer(&query, 3);
    }
    if (!query_finish(&query, error))
        return false;
    if (!crash)
        return true;
    cluster->record = crash_load(store, crash, error);
    if (!cluster->record || !ruleset_classify(ruleset, cluster->record, error))
        return false;
    cluster->count = ruleset_functions(ruleset, cluster->record, cluster->functions, MOST_FUNCTIONS);
    return true;
}

/* From 0 to 1: the weight of the functions that both stacks have in the same order. */
static double similarity(const struct outline *a, const struct outline *b)
{
    double shared[MOST_FUNCTIONS + 1][MOST_FUNCTIONS + 1] = {{0}};
    for (size_t i = 0; i < a->count; i++)
        for (size_t j = 0; j < b->count; j++) {
            double weight =
                text_equal(a->functions[i], b->functions[j]) ? pow(FADING, i) + pow(FADING, j) : 0;
            shared[i + 1][j + 1] = fmax(shared[i][j] + weight, fmax(shared[i][j + 1], shared[i + 1][j]));
        }
    double whole = (2 - pow(FADING, a->count) - pow(FADING, b->count)) / (1 - FADING);
    return shared[a->count][b->count] / whole;
}

static bool has_near_top(const struct outline *cluster, const char *function)
{
    for (size_t i = 0; i < MIN(cluster->count, (size_t)NEAR_THE_TOP); i++)
        if (text_equal(cluster->functions[i], function))
            return true;
    return false;
}

static bool have_same_callers(const struct outline *a, const struct outline *b)
{
    size_t count = MIN(MAX(a->count, b->count), (size_t)SOUGHT_FUNCTIONS);
    for (size_t i = 1; i < count; i++)
        if (!text_equal(a->functions[i], b->functions[i]))
            return false;
    return count > 1;
}

/* A signature ends with the condition of a failed check, in brackets. */
static bool check_the_same(const struct record *a, const struct record *b)
{
    return text_equal(strstr(a->signature, " ["), strstr(b->signature, " ["));
}

/* A null pointer's offset is the member that was reached through it. */
static bool fail_alike(const struct record *a, const struct record *b)
{
    if (!text_equal(a->label, b->label) || !text_equal(a->program, b->program) ||
        !text_equal(a->exception, b->exception) || !check_the_same(a, b))
        return false;
    return !a->features.near_null.value || a->fault_address.value == b->fault_address.value;
}

/* A rollout lets the two overlap for a while, and a rare crash leaves a gap. */
static bool follows_in_time(const struct outline *old, const struct outline *new)
{
    if (!old->first.known || !new->first.known || old->first.value >= new->first.value ||
        old->last.value > new->last.value)
        return false;
    int64_t gap = new->first.value - old->last.value, life = old->last.value - old->first.value;
    return gap >= -MAX(life / 2, DAY) && gap <= MAX(life, 14 * DAY);
}

static bool is_renamed(struct store *store, const struct outline *old, const struct outline *new,
                       bool *renamed, struct error *error)
{
    *renamed = false;
    if (!have_same_callers(old, new) || !fail_alike(old->record, new->record) || !follows_in_time(old, new))
        return true;
    struct query query = TRIAGE_QUERY(store, "duplicates.sql:share_code", old->number, new->number);
    struct maybe shared = query_next(&query) ? column_maybe(&query, 0) : (struct maybe){0};
    /* Without builds or releases, only a clean succession shows that the code has changed. */
    bool succeeds =
        old->last.value < new->first.value &&MIN(old->crashes, new->crashes) >= FEWEST_FOR_A_TREND;
    *renamed = shared.known ? !shared.value : succeeds;
    return query_finish(&query, error);
}

static bool points_to_hardware(const struct outline *cluster)
{
    const char *name;
    return mechanism_of(cluster->record->label, NULL, &name) >= MECHANISM_SLIP;
}

struct likeness {
    const char *kind; /* NULL if there is none */
    json_t *reason;
    double score;
};

static struct likeness compare_stacks(const struct outline *own, const struct outline *other)
{
    const char *ours = own->functions[0], *theirs = other->functions[0];
    double similar = similarity(own, other);
    if (!text_equal(own->record->label, other->record->label)) {
        if (!text_equal(ours, theirs) || points_to_hardware(own) || points_to_hardware(other))
            return (struct likeness){0};
        return (struct likeness){"same-function",
                                 json_sprintf("It crashes in the same function, %s, as %s instead of %s.",
                                              ours, other->record->label, own->record->label),
                                 similar};
    }
    /* Where the functions are the same, the rules have told them apart by what failed. */
    bool same_site = text_equal(ours, theirs) && have_same_callers(own, other);
    if (same_site || !check_the_same(own->record, other->record) || similar < SIMILAR ||
        !(has_near_top(own, theirs) || has_near_top(other, ours)))
        return (struct likeness){0};
    int percent = (int)(100 * similar);
    json_t *reason;
    if (text_equal(ours, theirs))
        reason =
            json_sprintf("It crashes in %s too, by another path. The stacks are %d%% alike.", ours, percent);
    else if (has_near_top(own, theirs))
        reason = json_sprintf(
            "It crashes in %s, which calls %s here, as if that were inlined. The stacks are %d%% alike.",
            theirs, ours, percent);
    else
        reason = json_sprintf(
            "It crashes in %s, called from %s, as if that were inlined here. The stacks are %d%% alike.",
            theirs, ours, percent);
    return (struct likeness){"similar-stack", reason, similar};
}

static bool compare(struct store *store, const struct outline *own, const struct outline *other,
                    struct likeness *likeness, struct error *error)
{
    bool own_is_older = own->first.value < other->first.value, renamed = false;
    const struct outline *old = own_is_older ? own : other, *new = own_is_older ? other : own;
    if (!text_equal(own->functions[0], other->functions[0]) && !is_renamed(store, old, new, &renamed, error))
        return false;
    if (!renamed) {
        *likeness = compare_stacks(own, other);
        return true;
    }
    json_t *reason = json_sprintf(
        "%s may have been renamed %s: the callers are the same, the first was last seen on %s, "
        "and the second first on %s.",
        old->functions[0], new->functions[0], date_of(old->last.value).text, date_of(new->first.value).text);
    *likeness = (struct likeness){"renamed", reason, 1};
    return true;
}

/* Keeps the list in order of the scores. */
static void suggest(json_t *list, double *scores, json_t *suggestion, double score)
{
    size_t place = json_array_size(list);
    for (; place && scores[place - 1] < score; place--)
        scores[place] = scores[place - 1];
    scores[place] = score;
    json_array_insert_new(list, place, suggestion);
    json_array_remove(list, MOST_SUGGESTED);
}

/* `named` has a bit for each of the first functions. The innermost counts as much as the rest together. */
static uint8_t score_of(unsigned named)
{
    return (uint8_t)((named & 1) * (BEST_SCORE / 2) + __builtin_popcount(named >> 1));
}

/* A name can begin only after a space. */
static unsigned functions_named(const char *signature, const struct outline *own, size_t count)
{
    unsigned named = 0;
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(own->functions[i]);
        for (const char *at = signature; *at && (at = strstr(at + 1, own->functions[i]));)
            if (at[-1] == ' ' && (at[length] == ' ' || !at[length]))
                named |= 1U << i;
    }
    return named;
}

/* By cluster, the highest score that the marks of its words allow. The caller frees it. */
static uint8_t *highest_scores(const struct crash_table *table, const struct outline *own, size_t count)
{
    uint8_t *scores = must_allocate(table->signatures.words.count, 1), score_by_names[1 << SOUGHT_FUNCTIONS];
    uint64_t marks[SOUGHT_FUNCTIONS];
    for (size_t i = 0; i < SOUGHT_FUNCTIONS; i++)
        marks[i] = i < count ? word_mark(own->functions[i]) : UINT64_MAX;
    for (unsigned named = 0; named < COUNT_OF(score_by_names); named++)
        score_by_names[named] = score_of(named);
    for (size_t cluster = 1; cluster < table->signatures.words.count; cluster++) {
        unsigned named = 0;
        for (size_t i = 0; i < SOUGHT_FUNCTIONS; i++)
            named |= (unsigned)!(marks[i] & ~table->signatures.words.items[cluster]) << i;
        if (crashes_with(&table->counts[CRASH_CLUSTER], cluster) && cluster != (size_t)own->number)
            scores[cluster] = score_by_names[named];
    }
    return scores;
}

/* [[number, score], ...] of the other live clusters whose signatures name most of this one's first functions.
 */
static char *clusters_naming(const struct crash_table *table, const struct outline *own)
{
    size_t count = MIN(own->count, (size_t)SOUGHT_FUNCTIONS);
    GUARD(free) uint8_t *scores = highest_scores(table, own, count);
    GUARD(json_decref) json_t *list = json_array();
    size_t listed = 0;
    for (int score = BEST_SCORE; score; score--)
        for (size_t cluster = table->signatures.words.count; cluster-- && listed < MOST_CANDIDATES;) {
            if (scores[cluster] != score)
                continue;
            scores[cluster] =
                score_of(functions_named(crash_text(table, CRASH_CLUSTER, cluster), own, count));
            if (scores[cluster] < score)
                continue;
            json_array_append_new(list, json_pack("[I i]", (json_int_t)cluster, score));
            listed++;
        }
    return json_dumps(list, JSON_COMPACT);
}

json_t *likely_duplicates(struct store *store, const struct crash_table *table, struct ruleset *ruleset,
                          int64_t cluster, struct error *error)
{
    GUARD(outline_release) struct outline own = {cluster};
    GUARD(json_decref) json_t *list = json_array();
    double scores[MOST_SUGGESTED + 1] = {0};
    if (!outline_read(store, ruleset, &own, error))
        return NULL;
    if (!own.count)
        return TAKE(list);
    GUARD(free) char *named = clusters_naming(table, &own);
    GUARD(query_end) struct query query = TRIAGE_QUERY(store, "duplicates.sql:candidates", cluster, named);
    while (query_next(&query)) {
        GUARD(outline_release) struct outline other = {column_integer(&query, 0)};
        struct likeness likeness = {0};
        if (!outline_read(store, ruleset, &other, error) ||
            (other.count && !compare(store, &own, &other, &likeness, error)))
            return NULL;
        if (likeness.kind)
            suggest(list, scores,
                    json_pack("{ss ss sI ss ss so}", "id", column_text(&query, 1), "signature",
                              column_text(&query, 2), "crashes", (json_int_t)other.crashes, "state",
                              column_text(&query, 3), "kind", likeness.kind, "reason", likeness.reason),
                    likeness.score);
    }
    return query_finish(&query, error) ? TAKE(list) : NULL;
}
