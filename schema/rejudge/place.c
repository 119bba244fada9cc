/* Merges and splits follow their crashes to new signatures, which writes to their tables. groupings_place
 * does that here as it does for any crash, but on temporary tables of the same names, which SQLite finds
 * first. */
#include "base/buffer.h"
#include "base/text.h"
#include "schema/crashes/clusters.h"
#include "schema/crashes/groupings.h"
#include "schema/crashes/intern.h"
#include "schema/rejudge/plan.h"

#include <inttypes.h>

bool groupings_hide(struct plan *plan)
{
    return !plan->has_groupings || (query_run_result(PLAN_QUERY(plan, "hide_groupings"), plan->error) &&
                                    PLAN_RUN(plan, "copy_groupings"));
}

bool groupings_uncover(struct plan *plan)
{
    forget_numbers(plan->store);
    return !plan->has_groupings || PLAN_RUN(plan, "uncover_groupings");
}

static bool number_column(struct plan *plan, struct fate *fate, enum judged_column column)
{
    int64_t *number = &fate->planned[column];
    if (column == JUDGED_TAGS)
        return intern_texts(plan->store, &fate->tags, number, plan->error);
    if (column == JUDGED_CLUSTER)
        return signature_number(plan->store, fate->texts[column], number, plan->error);
    return intern_name(plan->store, fate->texts[column], number, plan->error);
}

static bool number_fate(struct plan *plan, struct fate *fate)
{
    int64_t *planned = fate->planned;
    memcpy(planned, fate->stored, sizeof fate->planned);
    for (enum judged_column column = 0; column < JUDGED_COLUMNS; column++)
        if (fate->differs[column] && !(plan_take_turn(plan) && number_column(plan, fate, column)))
            return false;
    fate->own_cluster = planned[JUDGED_CLUSTER];
    fate->changes_passed = fate->stored_passed != NULL;
    fate->is_numbered = true;
    return true;
}

/* Whether crash_signature holds other rows for a fate's crashes than it should. */
static bool changes_passed(const struct fate *fate)
{
    GUARD(vector_release) number_list kept = {0};
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    FOR_EACH (signature, &fate->passed)
        if (*signature && *signature != fate->planned[JUDGED_CLUSTER])
            *vector_add(&kept) = *signature;
    vector_sort(&kept, by_leading_key);
    FOR_EACH (signature, &kept)
        if (signature == kept.items || signature[-1] != *signature)
            buffer_add_item(&text, ",", "%" PRId64, *signature);
    return !text_equal(buffer_text(&text), fate->stored_passed ?: "");
}

/* Takes over `passed`. */
static void set_place(struct fate *fate, int64_t cluster, number_list *passed)
{
    bool is_same = cluster == fate->planned[JUDGED_CLUSTER] && passed->count == fate->passed.count;
    for (size_t i = 0; is_same && i < passed->count; i++)
        is_same = passed->items[i] == fate->passed.items[i];
    vector_release(&fate->passed);
    fate->passed = *passed;
    *passed = (number_list){0};
    fate->planned[JUDGED_CLUSTER] = cluster;
    fate->changes_passed = changes_passed(fate);
    fate->restage |= !is_same;
}

struct placer {
    struct plan *plan;
    struct unsettled unsettled; /* not empty once the groupings themselves have changed */
    int64_t sample;             /* of the fate that `record` has */
    struct record *record;
};

static void placer_release_guard(struct placer *placer)
{
    unsettled_release(&placer->unsettled);
    record_free(placer->record);
}

/* Leaves no record if the crash has been edited since it was judged. The next round then sees to it. */
static bool load_record(struct placer *placer, struct fate *fate, int64_t crash)
{
    struct plan *plan = placer->plan;
    struct judge judge = plan->rejudging->judges[0];
    if (placer->record && placer->sample == fate->sample)
        return true;
    record_free(placer->record);
    placer->sample = fate->sample;
    placer->record = crash_load(plan->store, crash, plan->error);
    if (!placer->record || !judge.classify(judge.context, placer->record, plan->error))
        return false;
    if (!text_equal(placer->record->signature, fate->texts[JUDGED_CLUSTER]))
        record_free(TAKE(placer->record));
    return true;
}

static bool place_crash(struct placer *placer, struct fate *fate, int64_t crash, bool *moved_ties)
{
    struct plan *plan = placer->plan;
    struct store *store = plan->store;
    GUARD(vector_release) number_list passed = {0};
    int64_t cluster;
    if (!plan_take_turn(plan) || !load_record(placer, fate, crash))
        return false;
    if (!placer->record)
        return true;
    placer->record->signature = fate->texts[JUDGED_CLUSTER];
    int changes = sqlite3_total_changes(store_connection(store));
    if (!groupings_place(store, placer->record, crash, plan->rejudging->judges[0], &passed,
                         &placer->unsettled, plan->error))
        return false;
    *moved_ties |= fate->is_tied && changes != sqlite3_total_changes(store_connection(store));
    if (crash != fate->sample)
        return true;
    if (!signature_number(store, placer->record->signature, &cluster, plan->error))
        return false;
    set_place(fate, cluster, &passed);
    fate->is_placed = true;
    return true;
}

/* Places each fate by its sample. One whose sample's ties moved is appended to `moving`. */
static bool place_fates(struct placer *placer, struct map *moving)
{
    struct plan *plan = placer->plan;
    GUARD(vector_release) number_list grouped = {0};
    if (!query_numbers(PLAN_QUERY(plan, "grouped_signatures"), &grouped, plan->error))
        return false;
    FOR_EACH (each, &plan->fates) {
        struct fate *fate = *each;
        if (fate->is_placed || !fate->crashes)
            continue;
        const int64_t *nearest = vector_floor(&grouped, (uint64_t)fate->own_cluster);
        bool moved_ties = false;
        if (!fate->is_tied && !(nearest && *nearest == fate->own_cluster)) {
            set_place(fate, fate->own_cluster, &(number_list){0});
            fate->is_placed = true;
        } else if (!place_crash(placer, fate, fate->sample, &moved_ties)) {
            return false;
        }
        if (moved_ties) {
            fate->moves_ties = fate->restage = true;
            map_add(moving, each, sizeof *each)->value = fate;
        }
    }
    return true;
}

struct fated_crash {
    struct fate *fate;
    int64_t crash;
};

static int by_fate(const void *a, const void *b)
{
    const struct fated_crash *first = a, *second = b;
    return COMPARE(first->fate->sample, second->fate->sample) ?: COMPARE(first->crash, second->crash);
}

/* Moves the ties of these crashes, one fate after another, so that each record is loaded once. */
static bool move_ties(struct placer *placer, const number_list *crashes)
{
    struct plan *plan = placer->plan;
    GUARD(vector_release) VECTOR(struct fated_crash) order = {0};
    bool unwanted = false;
    FOR_EACH (crash, crashes)
        *vector_add(&order) = (struct fated_crash){fate_of(plan, *crash), *crash};
    vector_sort(&order, by_fate);
    FOR_EACH (each, &order)
        if (!place_crash(placer, each->fate, each->crash, &unwanted))
            return false;
    return true;
}

/* A new crash has its ties as they are stored, though its fate's sample may have moved on. An edited one has
 * those that it was given before the edit. */
static bool take_in_ties(struct placer *placer)
{
    struct plan *plan = placer->plan;
    GUARD(vector_release) number_list behind = {0};
    if (!query_run(PLAN_QUERY(plan, "copy_ties", plan->last_before + 1, plan->last), plan->error))
        return false;
    FOR_EACH (crash, &plan->edited) {
        struct fate *fate = fate_of(plan, *crash);
        if (!fate || !fate->is_tied)
            continue;
        *vector_add(&behind) = *vector_add(&plan->retied) = *crash;
        fate->moves_ties |= !fate->is_placed;
    }
    for (int64_t crash = plan->last_before + 1; crash <= plan->last; crash++)
        if (fate_of(plan, crash) && fate_of(plan, crash)->moves_ties)
            *vector_add(&behind) = crash;
    return move_ties(placer, &behind);
}

static bool place_all(struct placer *placer)
{
    struct plan *plan = placer->plan;
    do {
        GUARD(map_release) struct map moving = {0};
        GUARD(vector_release) number_list followers = {0};
        if (placer->unsettled.merged.count || placer->unsettled.split.count)
            FOR_EACH (fate, &plan->fates)
                (*fate)->is_placed = false;
        unsettled_release(&placer->unsettled);
        if (!place_fates(placer, &moving))
            return false;
        for (int64_t crash = plan->first; moving.count && crash <= plan->last; crash++)
            if (map_get(&moving, &plan->fate_of[crash - plan->first], sizeof(struct fate *)))
                *vector_add(&followers) = crash;
        if (!move_ties(placer, &followers))
            return false;
    } while (placer->unsettled.merged.count || placer->unsettled.split.count);
    return true;
}

bool plan_place(struct plan *plan)
{
    GUARD(placer_release) struct placer placer = {plan};
    FOR_EACH (fate, &plan->fates)
        if (!(*fate)->is_numbered && !number_fate(plan, *fate))
            return false;
    return !plan->has_groupings || (take_in_ties(&placer) && place_all(&placer));
}
