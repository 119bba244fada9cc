/* Writes the plan to the tables that have rows for each crash, or to their drafts. */
#include "base/text.h"
#include "schema/rejudge/plan.h"

enum { CRASHES_A_STEP = 2000 };

#define STAGE_QUERY(plan, name, ...)                                            \
    ({                                                                          \
        struct query staging_ = staging_query(plan, "rejudge/stage.sql:" name); \
        BIND_9(&staging_, __VA_ARGS__);                                         \
        staging_;                                                               \
    })

/* The changing columns are in the order of enum judged_column. */
static const struct draft CRASHES = {"crash", "[\"symbol\", \"tags\", \"library\", \"label\", \"cluster\"]"};
static const struct draft CRASHES_IN_PLACE = {"crash", "[\"symbol\", \"tags\", \"library\"]"};
static const struct draft DAYS = {"cluster_day"};
static const struct draft CLUSTERS = {"cluster", "[\"successor\"]"};
/* The drafts of the search index stay empty, and it is built again afterwards. */
static const struct draft SEARCH[] = {{"search_use"}, {"search_changed_crash"}};
static const struct draft GROUPED[] = {{"grouping_crash"}, {"crash_signature"}};

static void give_reference(sqlite3_context *context, int64_t number)
{
    if (number)
        sqlite3_result_int64(context, number);
}

static void planned_crash(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    const struct fate *fate = fate_of(sqlite3_user_data(context), sqlite3_value_int64(values[0]));
    give_reference(context, fate ? fate->planned[sqlite3_value_int(values[1])] : 0);
}

static void planned_cluster(sqlite3_context *context, UNUSED int count, sqlite3_value **values)
{
    const struct plan *plan = sqlite3_user_data(context);
    size_t number = (size_t)sqlite3_value_int64(values[0]);
    give_reference(context, number < plan->clusters.count ? plan->clusters.items[number].successor : 0);
}

bool plan_add_functions(struct plan *plan)
{
    sqlite3 *db = store_connection(plan->store);
    if (sqlite3_create_function(db, "planned_crash", 2, SQLITE_UTF8, plan, planned_crash, NULL, NULL) ||
        sqlite3_create_function(db, "planned_cluster", 2, SQLITE_UTF8, plan, planned_cluster, NULL, NULL))
        return store_failure(plan->store, plan->error);
    return true;
}

bool plan_make_drafts(struct plan *plan)
{
    struct store *store = plan->store;
    struct error *error = plan->error;
    const struct draft *crashes = plan->regroups ? &CRASHES : &CRASHES_IN_PLACE;
    if (!plan_take_turn(plan) || !draft_create(store, crashes, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(SEARCH); i++)
        if (!draft_create(store, &SEARCH[i], error))
            return false;
    if (plan->regroups && (!draft_create(store, &CLUSTERS, error) || !draft_create(store, &DAYS, error)))
        return false;
    for (size_t i = 0; plan->regroups && plan->has_groupings && i < COUNT_OF(GROUPED); i++)
        if (!draft_create(store, &GROUPED[i], error))
            return false;
    plan->staged = plan->first - 1;
    plan->copy_clusters = draft_copy_sql(store, &CLUSTERS, error);
    plan->copy_crashes = draft_copy_sql(store, crashes, error);
    return plan->copy_clusters && plan->copy_crashes;
}

static struct query staging_query(struct plan *plan, const char *name)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(free) char *sql = sql_named(schema_assets, name);
    return query_start_sql(
        plan->store, text_replaced(&arena, sql, "STAGED_", plan->copy_crashes ? "epicore_draft_" : "main."));
}

static bool stage_passed(struct plan *plan, int64_t crash)
{
    const struct fate *fate = fate_of(plan, crash);
    if (!fate)
        return true;
    FOR_EACH (signature, &fate->passed)
        if (*signature && *signature != fate->planned[JUDGED_CLUSTER] &&
            !query_run(STAGE_QUERY(plan, "stage_passed", crash, *signature), plan->error))
            return false;
    return true;
}

static bool stage_range(struct plan *plan, int64_t first, int64_t last)
{
    struct query write = plan->copy_crashes ? query_start_sql(plan->store, plan->copy_crashes)
                                            : PLAN_QUERY(plan, "set_judgements");
    bind_integer(&write, first);
    bind_integer(&write, last);
    if (!query_run(write, plan->error))
        return false;
    if (!plan->regroups)
        return true;
    if (!query_run(STAGE_QUERY(plan, "count_days", first, last, 1), plan->error))
        return false;
    if (!plan->has_groupings)
        return true;
    for (int64_t crash = first; crash <= last; crash++)
        if (!stage_passed(plan, crash))
            return false;
    return query_run(STAGE_QUERY(plan, "stage_ties", first, last), plan->error);
}

static bool restage(struct plan *plan, int64_t crash)
{
    struct error *error = plan->error;
    if (!plan_take_turn(plan))
        return false;
    if (plan->regroups && (!query_run(STAGE_QUERY(plan, "count_days", crash, crash, -1), error) ||
                           !query_run(STAGE_QUERY(plan, "unstage_day", crash), error)))
        return false;
    if (plan->regroups && plan->has_groupings &&
        (!query_run(STAGE_QUERY(plan, "unstage_ties", crash), error) ||
         !query_run(STAGE_QUERY(plan, "unstage_passed", crash), error)))
        return false;
    if (plan->copy_crashes && !query_run(PLAN_QUERY(plan, "drop_from_draft", crash), error))
        return false;
    return stage_range(plan, crash, crash);
}

static bool restage_outdated(struct plan *plan)
{
    bool any = false;
    FOR_EACH (crash, &plan->edited)
        if (*crash <= plan->staged && !restage(plan, *crash))
            return false;
    FOR_EACH (fate, &plan->fates)
        any |= (*fate)->restage;
    for (int64_t crash = plan->first; any && crash <= plan->staged; crash++)
        if (fate_of(plan, crash) && fate_of(plan, crash)->restage && !restage(plan, crash))
            return false;
    FOR_EACH (fate, &plan->fates)
        (*fate)->restage = false;
    return true;
}

static bool write_directly(struct plan *plan)
{
    for (int64_t crash = plan->first; crash <= plan->last; crash++)
        if (fate_of(plan, crash) && fate_needs_writing(fate_of(plan, crash)) && !restage(plan, crash))
            return false;
    FOR_EACH (crash, &plan->retied)
        if (!restage(plan, *crash))
            return false;
    return true;
}

bool plan_stage_crashes(struct plan *plan)
{
    if (!plan->copy_crashes)
        return write_directly(plan);
    if (!restage_outdated(plan))
        return false;
    while (plan->staged < plan->last) {
        int64_t last = MIN(plan->staged + CRASHES_A_STEP, plan->last);
        if (!plan_take_turn(plan) || !stage_range(plan, plan->staged + 1, last))
            return false;
        plan->staged = last;
    }
    return true;
}
