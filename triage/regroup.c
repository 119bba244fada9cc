#include "triage/regroup.h"

#include "rules/classifier.h"
#include "schema/crashes/decisions.h"
#include "schema/crashes/intern.h"
#include "triage/queries.h"
#include "triage/undo.h"

#define SQL(name, ...) TRIAGE_QUERY(store, "regroup.sql:" name, __VA_ARGS__)

enum change_outcome regroup_begin(struct store *store, const struct change *change, struct error *error)
{
    GUARD(classifier_free) struct classifier *classifier = classifier_open(store, NULL, error);
    return classifier ? change_begin(store, change, error) : CHANGE_FAILED;
}

bool regroup_settle(struct store *store, struct unsettled *unsettled, struct error *error)
{
    GUARD(ruleset_free) struct ruleset *ruleset = ruleset_of_store(store, error);
    forget_numbers(store);
    return ruleset && crashes_settle(store, unsettled, ruleset_judge(ruleset), error) &&
           store_mark_changed(store, error);
}

static bool delete_grouping(struct store *store, int64_t grouping, struct error *error)
{
    return query_run(SQL("delete_crashes", grouping), error) &&
           query_run(SQL("delete_signatures", grouping), error) && query_run(SQL("delete", grouping), error);
}

bool regroup_remove(const struct undoing *undoing, struct error *error)
{
    struct store *store = undoing->store;
    GUARD(unsettled_release) struct unsettled unsettled = {0};
    GUARD(vector_release) number_list samples = {0};
    if (!query_numbers(SQL("signatures", undoing->number, false), &unsettled.merged, error) ||
        !query_numbers(SQL("signatures", undoing->number, true), &unsettled.split, error) ||
        !query_numbers(SQL("samples", undoing->number), &samples, error))
        return false;
    if (!delete_grouping(store, undoing->number, error) || !regroup_settle(store, &unsettled, error))
        return false;
    if (!query_run(SQL("forget_moves", undoing->subject.cluster), error))
        return false;
    FOR_EACH (crash, &samples) {
        int64_t cluster;
        if (!query_number(SQL("cluster_of", *crash), &cluster, error) ||
            !query_run(TRIAGE_QUERY(store, "trail.sql:link", cluster, undoing->undo), error) ||
            !decision_review(store, cluster, error))
            return false;
    }
    return true;
}

json_t *grouping_of(struct store *store, int64_t cluster, struct error *error)
{
    GUARD(json_decref) json_t *merged = rows_array(SQL("merged", cluster), error);
    if (!merged)
        return NULL;
    GUARD(json_decref) json_t *parts = rows_array(SQL("other_parts", cluster), error);
    if (!parts)
        return NULL;
    GUARD(json_decref) json_t *origin = first_row(SQL("split_from", cluster), error);
    return origin ? json_pack("{sO sO sO}", "merged", merged, "split_from", origin, "other_parts", parts)
                  : NULL;
}
