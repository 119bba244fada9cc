/* The drafts of the tables that have rows for each crash. */
#include "schema/rejudge/plan.h"

enum { CRASHES_A_STEP = 2000 };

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

bool plan_make_drafts(struct plan *plan)
{
    struct store *store = plan->store;
    struct error *error = plan->error;
    sqlite3 *db = store_connection(store);
    if (sqlite3_create_function(db, "planned_crash", 2, SQLITE_UTF8, plan, planned_crash, NULL, NULL) ||
        sqlite3_create_function(db, "planned_cluster", 2, SQLITE_UTF8, plan, planned_cluster, NULL, NULL))
        return store_failure(store, error);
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

static bool stage_passed(struct plan *plan, int64_t crash)
{
    const struct fate *fate = fate_of(plan, crash);
    if (!fate)
        return true;
    FOR_EACH (signature, &fate->passed)
        if (*signature && *signature != fate->planned[JUDGED_CLUSTER] &&
            !query_run(PLAN_QUERY(plan, "stage_passed", crash, *signature), plan->error))
            return false;
    return true;
}

static bool stage_range(struct plan *plan, int64_t first, int64_t last)
{
    struct query copy = query_start_sql(plan->store, plan->copy_crashes);
    bind_integer(&copy, first);
    bind_integer(&copy, last);
    if (!query_run(copy, plan->error))
        return false;
    if (!plan->regroups)
        return true;
    if (!query_run(PLAN_QUERY(plan, "count_days", first, last, 1), plan->error))
        return false;
    if (!plan->has_groupings)
        return true;
    for (int64_t crash = first; crash <= last; crash++)
        if (!stage_passed(plan, crash))
            return false;
    return query_run(PLAN_QUERY(plan, "stage_ties", first, last), plan->error);
}

static bool restage(struct plan *plan, int64_t crash)
{
    struct error *error = plan->error;
    if (!plan_take_turn(plan))
        return false;
    if (plan->regroups && (!query_run(PLAN_QUERY(plan, "count_days", crash, crash, -1), error) ||
                           !query_run(PLAN_QUERY(plan, "unstage_day", crash), error)))
        return false;
    if (plan->regroups && plan->has_groupings &&
        (!query_run(PLAN_QUERY(plan, "unstage_ties", crash), error) ||
         !query_run(PLAN_QUERY(plan, "unstage_passed", crash), error)))
        return false;
    if (!query_run(PLAN_QUERY(plan, "unstage_crash", crash), error))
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

bool plan_stage_crashes(struct plan *plan)
{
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
