#include "triage/gate.h"

#include "base/text.h"
#include "schema/crashes/crashes.h"
#include "triage/queries.h"

const char *novelty_name(enum novelty novelty)
{
    return (const char *const[]){"known", "new", "regressed", "uncertain"}[novelty];
}

bool baseline_check(const text_list *baseline, struct error *error)
{
    if (baseline->count > BASELINE_MOST_LABELS)
        return failure(error, "a baseline has at most %d labels", BASELINE_MOST_LABELS);
    FOR_EACH (label, baseline) {
        GUARD(json_decref) json_t *valid = json_string(*label);
        const char *equals = strchr(*label, '=');
        if (!valid || !equals || equals == *label || !equals[1])
            return failure(error, "a baseline is a label and its value, such as branch=main, not '%s'",
                           *label);
    }
    return true;
}

/* [[KEY, VALUE], ...] */
static char *baseline_json(const text_list *baseline)
{
    GUARD(json_decref) json_t *pairs = json_array();
    FOR_EACH (label, baseline) {
        const char *equals = strchr(*label, '=');
        json_array_append_new(pairs, json_pack("[s% s]", *label, (size_t)(equals - *label), equals + 1));
    }
    return json_dumps(pairs, JSON_COMPACT);
}

static bool is_physical(const struct frame *frame)
{
    return !frame->inlined.value && frame->trust != TRUST_SCAN;
}

static const struct frame *next_physical(const frame_list *frames, size_t *index)
{
    while (*index < frames->count)
        if (is_physical(&frames->items[(*index)++]))
            return &frames->items[*index - 1];
    return NULL;
}

/* Whether two stacks of one build are the same as far as the frames that only one has names for. Those are
 * what parted their signatures, which take three. */
static bool differ_only_in_names(const frame_list *ours, const frame_list *theirs)
{
    size_t i = 0, j = 0, parted = 0;
    for (const struct frame *a, *b;
         parted < 3 && (a = next_physical(ours, &i)) && (b = next_physical(theirs, &j));) {
        if (!a->offset.known || !b->offset.known || a->offset.value != b->offset.value ||
            !text_equal(a->module, b->module))
            return false;
        parted += !a->function != !b->function;
    }
    return parted > 0;
}

struct gate_question {
    struct store *store;
    int64_t crash;
    const char *baseline;
};

static bool ask_about_cluster(const struct gate_question *question, int64_t cluster, enum novelty *novelty,
                              struct error *error)
{
    struct query query = TRIAGE_QUERY(question->store, "gate.sql:state", cluster);
    const char *state = query_next(&query) ? column_text(&query, 0) : NULL;
    *novelty = text_equal(state, "regressed") ? NOVELTY_REGRESSED
               : text_equal(state, "ignored") ? NOVELTY_KNOWN
                                              : NOVELTY_NEW;
    if (!query_finish(&query, error))
        return false;
    if (*novelty != NOVELTY_NEW)
        return true;
    int64_t witnessed = 0;
    for (int thorough = 0; thorough < 2 && !witnessed; thorough++) {
        query = thorough ? TRIAGE_QUERY(question->store, "gate.sql:witness")
                         : TRIAGE_QUERY(question->store, "gate.sql:plainly_known");
        bind_integer(&query, question->crash);
        bind_integer(&query, cluster);
        bind_text(&query, question->baseline);
        if (!query_number(query, &witnessed, error))
            return false;
    }
    *novelty = witnessed ? NOVELTY_KNOWN : NOVELTY_NEW;
    return true;
}

/* Until `reanalyze` has run, a crash that came with symbols and one that came without are in two clusters. */
static bool ask_about_twins(const struct gate_question *question, int64_t stack, enum novelty *novelty,
                            struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(vector_release) frame_list ours = {0};
    if (!stack_load(question->store, stack, &arena, &ours, error))
        return false;
    GUARD(query_end)
    struct query query = TRIAGE_QUERY(question->store, "gate.sql:same_build", question->crash);
    while (*novelty == NOVELTY_NEW && query_next(&query)) {
        GUARD(arena_release) struct arena scratch = {0};
        GUARD(vector_release) frame_list theirs = {0};
        if (!stack_load(question->store, column_integer(&query, 0), &scratch, &theirs, error) ||
            (differ_only_in_names(&ours, &theirs) &&
             !ask_about_cluster(question, column_integer(&query, 1), novelty, error)))
            return false;
    }
    return query_finish(&query, error);
}

static bool weigh_doubt(const struct gate_question *question, enum doubt doubt, int64_t stack,
                        enum novelty *novelty, struct error *error)
{
    int64_t is_sure;
    struct query query =
        TRIAGE_QUERY(question->store, "gate.sql:sure", question->crash, doubt == DOUBT_SYMBOLS);
    if (!query_number(query, &is_sure, error))
        return false;
    if (!is_sure)
        *novelty = NOVELTY_NEW;
    if (doubt == DOUBT_SYMBOLS && !ask_about_twins(question, stack, novelty, error))
        return false;
    if (*novelty == NOVELTY_NEW)
        *novelty = NOVELTY_UNCERTAIN;
    return true;
}

bool gate_judge(struct store *store, int64_t crash, enum doubt doubt, const text_list *baseline,
                enum novelty *novelty, struct error *error)
{
    if (!baseline_check(baseline, error))
        return false;
    GUARD(free) char *pairs = baseline_json(baseline);
    struct gate_question question = {store, crash, pairs};
    struct query query = TRIAGE_QUERY(store, "gate.sql:crash", crash);
    int64_t cluster = query_next(&query) ? column_integer(&query, 0) : 0;
    int64_t stack = cluster ? column_integer(&query, 1) : 0;
    *novelty = NOVELTY_KNOWN;
    if (!query_finish(&query, error))
        return false;
    if (!cluster)
        return true;
    if (!ask_about_cluster(&question, cluster, novelty, error))
        return false;
    if (doubt)
        return weigh_doubt(&question, doubt, stack, novelty, error);
    return *novelty != NOVELTY_NEW || ask_about_twins(&question, stack, novelty, error);
}
