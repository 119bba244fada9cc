#include "schema/crashes/groupings.h"

#include "base/text.h"
#include "schema/crashes/clusters.h"
#include "schema/crashes/intern.h"

#define SQL(name, ...) query_start(store, schema_assets, "crashes/groupings.sql:" name, __VA_ARGS__)

/* A row of grouping_crash. */
struct grouping_tie {
    int64_t grouping, signature, longer;
};
typedef VECTOR(struct grouping_tie) tie_list;

/* One crash on its way to its cluster. */
struct placing {
    struct store *store;
    struct record *record;
    int64_t crash;
    struct judge judge;
    struct unsettled *unsettled;
    struct error *error;
    const char *own; /* the signature that the rules gave it */
    tie_list splits, merges;
};

static void placing_release_guard(struct placing *placing)
{
    vector_release(&placing->splits);
    vector_release(&placing->merges);
}

void unsettled_release(struct unsettled *unsettled)
{
    vector_release(&unsettled->merged);
    vector_release(&unsettled->split);
}

static bool read_ties(struct placing *placing)
{
    struct store *store = placing->store;
    struct query query = SQL("ties", placing->crash);
    while (query_next(&query)) {
        tie_list *ties = column_integer(&query, 3) ? &placing->splits : &placing->merges;
        *vector_add(ties) = (struct grouping_tie){column_integer(&query, 0), column_integer(&query, 1),
                                                  column_integer(&query, 2)};
    }
    return query_finish(&query, placing->error);
}

/* Takes a grouping along to the signature that one of its crashes has now. */
static bool follow(struct placing *placing, const struct grouping_tie *tie, number_list *unsettled)
{
    struct store *store = placing->store;
    struct error *error = placing->error;
    int64_t signature;
    bool changed = false;
    if (!signature_number(store, placing->record->signature, &signature, error))
        return false;
    if (signature == tie->signature)
        return true;
    if (!query_run(SQL("move_tie", tie->grouping, signature, placing->crash), error) ||
        !query_change(SQL("take_signature", tie->grouping, signature), &changed, error) ||
        !query_change(SQL("drop_signature", tie->grouping, tie->signature), &changed, error) ||
        !query_change(SQL("move_head", tie->grouping, tie->signature), &changed, error))
        return false;
    if (changed) {
        forget_numbers(store);
        *vector_add(unsettled) = signature;
        *vector_add(unsettled) = tie->signature;
    }
    return true;
}

static const char *lengthened(struct placing *placing, int64_t more)
{
    struct record *record = placing->record;
    const char *present = record->signature;
    record->signature = placing->own;
    const char *longer = placing->judge.lengthen(placing->judge.context, record, (size_t)more);
    record->signature = present;
    return longer;
}

/* The least number of further functions, from `more` on, that tells a stored crash from this one; 0 if none
 * does. */
static bool functions_to_part(struct placing *placing, int64_t crash, int64_t more, int64_t *needed)
{
    struct judge judge = placing->judge;
    GUARD(record_free) struct record *other = crash_load(placing->store, crash, placing->error);
    if (!other || !judge.classify(judge.context, other, placing->error))
        return false;
    for (*needed = more; *needed <= SPLIT_MOST_FUNCTIONS; ++*needed)
        if (!text_equal(lengthened(placing, *needed), judge.lengthen(judge.context, other, (size_t)*needed)))
            return true;
    *needed = 0;
    return true;
}

/* Symbols bring inlined functions, which can push the one that told two parts apart out of their signatures.
 * The split then takes as many more as it needs, and raises `more` to that. */
static bool keep_parts_apart(struct placing *placing, const struct grouping_tie *tie, int64_t signature,
                             int64_t *more)
{
    struct store *store = placing->store;
    struct error *error = placing->error;
    const char *text = lengthened(placing, *more);
    int64_t longer, deepest = *more;
    GUARD(vector_release) number_list others = {0};
    if (!signature_number(store, text, &longer, error))
        return false;
    if (longer == tie->longer)
        return true;
    if (!query_run(SQL("set_longer", tie->grouping, longer, placing->crash), error) ||
        !query_numbers(SQL("of_other_parts", tie->grouping, longer, placing->crash), &others, error))
        return false;
    FOR_EACH (other, &others) {
        int64_t needed;
        if (!functions_to_part(placing, *other, *more, &needed))
            return false;
        deepest = MAX(deepest, needed);
    }
    if (deepest == *more)
        return true;
    *more = deepest;
    *vector_add(&placing->unsettled->split) = signature;
    return query_run(SQL("deepen", tie->grouping, signature, deepest), error);
}

/* Leaves the last signature, or 0 if it is a new one, at the end of `passed`. */
static bool apply_splits(struct placing *placing, number_list *passed)
{
    struct store *store = placing->store;
    struct record *record = placing->record;
    int64_t applied = 0;
    for (size_t step = 0;; step++) {
        const struct grouping_tie *tie = step < placing->splits.count ? &placing->splits.items[step] : NULL;
        int64_t signature, more;
        if (tie && !follow(placing, tie, &placing->unsettled->split))
            return false;
        if (!signature_find(store, record->signature, &signature, placing->error) ||
            !query_number(SQL("more", signature), &more, placing->error))
            return false;
        *vector_add(passed) = signature;
        if (!tie && more <= applied)
            return true;
        applied = MAX(applied, more);
        if (tie && !keep_parts_apart(placing, tie, signature, &applied))
            return false;
        record->signature = lengthened(placing, applied);
    }
}

static bool apply_merges(struct placing *placing)
{
    struct store *store = placing->store;
    struct record *record = placing->record;
    FOR_EACH (tie, &placing->merges)
        if (!follow(placing, tie, &placing->unsettled->merged))
            return false;
    int64_t head = recall_text(store, KEY_MERGED, record->signature);
    if (!head) {
        int64_t signature;
        if (!signature_find(store, record->signature, &signature, placing->error) ||
            !query_number(SQL("head", signature), &head, placing->error))
            return false;
        if (!head)
            return true;
        remember_text(store, KEY_MERGED, record->signature, head);
    }
    return query_text(SQL("signature", head), &record->arena, &record->signature, placing->error);
}

/* Many databases have no grouping. In the others most signatures are in none, and are asked about only once.
 */
static bool is_grouped(struct store *store, const char *text, int64_t *grouped, struct error *error)
{
    int64_t signature, any;
    *grouped = 0;
    if (!query_number(SQL("any_grouped"), &any, error))
        return false;
    if (!any || recall_text(store, KEY_UNGROUPED, text))
        return true;
    if (!signature_find(store, text, &signature, error) ||
        !query_number(SQL("is_grouped", signature), grouped, error))
        return false;
    if (!*grouped)
        remember_text(store, KEY_UNGROUPED, text, 1);
    return true;
}

bool groupings_place(struct store *store, struct record *record, int64_t crash, struct judge judge,
                     number_list *passed, struct unsettled *unsettled, struct error *error)
{
    GUARD(placing_release)
    struct placing placing = {store, record, crash, judge, unsettled, error, record->signature};
    int64_t grouped;
    if (!is_grouped(store, record->signature, &grouped, error) || (crash && !read_ties(&placing)))
        return false;
    if (!grouped && !placing.splits.count && !placing.merges.count)
        return true;
    /* A merge that follows the crash needs the number of a signature that may be new. */
    if (!apply_splits(&placing, passed))
        return false;
    int64_t *last = &passed->items[passed->count - 1];
    if (placing.merges.count && !signature_number(store, record->signature, last, error))
        return false;
    return apply_merges(&placing);
}

/* The id of a signature that has no cluster of its own leads to where its crashes are. */
static bool note_signature(struct store *store, int64_t crash, int64_t signature, int64_t cluster,
                           bool is_last, struct error *error)
{
    bool retired = false;
    if (!query_run(SQL("note_signature", crash, signature), error) ||
        !query_change(SQL("make_alias", signature, cluster, is_last), &retired, error))
        return false;
    if (retired)
        forget_numbers(store);
    return true;
}

bool groupings_note(struct store *store, int64_t crash, int64_t cluster, bool is_new,
                    const number_list *passed, struct error *error)
{
    if (!is_new && !query_run(SQL("forget_signatures", crash), error))
        return false;
    for (size_t i = 0; i < passed->count; i++) {
        bool is_last = i + 1 == passed->count;
        int64_t signature = passed->items[i] ?: cluster;
        if (signature != cluster && !note_signature(store, crash, signature, cluster, is_last, error))
            return false;
        if (!is_new)
            continue;
        struct query join = is_last ? SQL("join_merges", crash, signature)
                                    : SQL("join_split", crash, signature, passed->items[i + 1] ?: cluster);
        if (!query_run(join, error))
            return false;
    }
    return true;
}

static void sort_distinct(number_list *numbers)
{
    size_t kept = 0;
    vector_sort(numbers, by_leading_key);
    FOR_EACH (number, numbers)
        if (!kept || numbers->items[kept - 1] != *number)
            numbers->items[kept++] = *number;
    numbers->count = kept;
}

bool groupings_misplaced(struct store *store, struct unsettled *unsettled, number_list *crashes,
                         struct error *error)
{
    sort_distinct(&unsettled->split);
    sort_distinct(&unsettled->merged);
    FOR_EACH (signature, &unsettled->split)
        if (!query_numbers(SQL("with_signature", *signature), crashes, error))
            return false;
    FOR_EACH (signature, &unsettled->merged) {
        int64_t head;
        if (!query_number(SQL("head", *signature), &head, error) ||
            !query_numbers(SQL("outside", *signature, head ?: *signature), crashes, error))
            return false;
    }
    unsettled_release(unsettled);
    sort_distinct(crashes);
    return true;
}
