#include "triage/regroup.h"

#include "epidemiology/words.h"
#include "rules/classifier.h"
#include "schema/crashes/decisions.h"
#include "schema/crashes/intern.h"
#include "triage/queries.h"
#include "triage/undo.h"

#define SQL(name, ...) TRIAGE_QUERY(store, "regroup.sql:" name, __VA_ARGS__)

enum { TIES_A_STEP = 1000 };

static json_t *numbers_to_json(const number_list *numbers)
{
    json_t *list = json_array();
    FOR_EACH (number, numbers)
        json_array_append_new(list, json_integer(*number));
    return list;
}

static void add_numbers(const json_t *task, const char *key, number_list *numbers)
{
    FOR_EACH_ITEM (item, json_object_get(task, key))
        *vector_add(numbers) = json_integer_value(item);
}

static bool move_crashes(struct store *store, struct unsettled *unsettled, struct error *error)
{
    GUARD(ruleset_free) struct ruleset *ruleset = ruleset_of_store(store, error);
    forget_numbers(store);
    return ruleset && crashes_settle(store, unsettled, ruleset_judge(ruleset), error) &&
           store_mark_changed(store, error);
}

static bool tie_crashes(struct store *store, int64_t grouping, int64_t cluster, int64_t more,
                        struct error *error)
{
    GUARD(vector_release) number_list crashes = {0};
    if (!query_numbers(SQL("crashes", cluster), &crashes, error))
        return false;
    FOR_EACH (crash, &crashes)
        if (!store_take_turn(store, error) ||
            !query_run(SQL("add_crash", grouping, cluster, more, *crash), error))
            return false;
    return true;
}

/* The task is {grouping, more, clusters}. */
static bool finish_adding(struct store *store, const json_t *task, struct error *error)
{
    int64_t grouping = count_at(task, "grouping"), more = count_at(task, "more");
    GUARD(unsettled_release) struct unsettled unsettled = {0};
    GUARD(vector_release) number_list clusters = {0};
    GUARD(vector_release) number_list parts = {0};
    add_numbers(task, "clusters", &clusters);
    FOR_EACH (cluster, &clusters) {
        if (cluster == clusters.items)
            *vector_add(more ? &unsettled.split : &unsettled.merged) = *cluster;
        if (!tie_crashes(store, grouping, *cluster, more, error))
            return false;
    }
    if (!move_crashes(store, &unsettled, error) || !query_numbers(SQL("parts", grouping), &parts, error))
        return false;
    FOR_EACH (part, &parts)
        if (!store_take_turn(store, error) || !decision_review(store, *part, error))
            return false;
    return true;
}

/* The task is {grouping, undo, cluster, merged, split, samples, sides}. */
static bool finish_removing(struct store *store, const json_t *task, struct error *error)
{
    int64_t grouping = count_at(task, "grouping");
    GUARD(unsettled_release) struct unsettled unsettled = {0};
    for (bool untied = true; untied;) {
        untied = false;
        if (!store_take_turn(store, error) ||
            !query_change(SQL("delete_crashes", grouping, TIES_A_STEP), &untied, error))
            return false;
    }
    add_numbers(task, "merged", &unsettled.merged);
    add_numbers(task, "split", &unsettled.split);
    if (!move_crashes(store, &unsettled, error) ||
        !query_run(SQL("forget_moves", count_at(task, "cluster")), error))
        return false;
    FOR_EACH_ITEM (crash, json_object_get(task, "samples")) {
        int64_t cluster;
        if (!query_number(SQL("cluster_of", json_integer_value(crash)), &cluster, error))
            return false;
        if (cluster &&
            !query_run(TRIAGE_QUERY(store, "trail.sql:link", cluster, count_at(task, "undo")), error))
            return false;
        if (!decision_review(store, cluster, error))
            return false;
    }
    return merge_hand_back(store, grouping, json_object_get(task, "sides"), error);
}

/* Any step can be repeated. It leaves the last transaction open. */
static bool finish_task(struct store *store, const json_t *task, struct error *error)
{
    bool done =
        count_at(task, "undo") ? finish_removing(store, task, error) : finish_adding(store, task, error);
    return done && query_run(SQL("forget_task"), error);
}

static bool run_task(struct store *store, const json_t *task, struct error *error)
{
    GUARD(free) char *text = json_dumps(task, JSON_COMPACT);
    return query_run(SQL("note_task", text), error) && finish_task(store, task, error);
}

bool regroup_resume(struct store *store, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *text;
    GUARD(store_end_job) struct store *job = store_try_job(store);
    if (!job)
        return true;
    if (!query_text(SQL("task"), &arena, &text, error))
        return false;
    if (!text)
        return true;
    GUARD(json_decref) json_t *task = json_loads(text, 0, NULL);
    bool done = store_begin(store, error) && finish_task(store, task, error) && store_commit(store, error);
    store_rollback(store);
    return done;
}

struct store *regroup_begin(struct store *store, struct error *error)
{
    GUARD(store_end_job) struct store *job = store_begin_job(store, error);
    GUARD(classifier_free) struct classifier *classifier = job ? classifier_open(store, NULL, error) : NULL;
    return classifier && regroup_resume(store, error) ? TAKE(job) : NULL;
}

bool regroup_add(struct store *store, int64_t entry, const number_list *clusters, int64_t more,
                 struct error *error)
{
    if (!query_run(SQL("add", entry, clusters->items[0], more), error))
        return false;
    FOR_EACH (cluster, clusters)
        if (!query_run(SQL("add_signature", entry, *cluster, more), error))
            return false;
    GUARD(json_decref)
    json_t *task = json_pack("{sI sI so}", "grouping", (json_int_t)entry, "more", (json_int_t)more,
                             "clusters", numbers_to_json(clusters));
    return run_task(store, task, error);
}

bool regroup_remove(const struct undoing *undoing, json_t *sides, struct error *error)
{
    struct store *store = undoing->store;
    int64_t grouping = undoing->number;
    GUARD(unsettled_release) struct unsettled unsettled = {0};
    GUARD(vector_release) number_list samples = {0};
    if (!query_numbers(SQL("signatures", grouping, false), &unsettled.merged, error) ||
        !query_numbers(SQL("signatures", grouping, true), &unsettled.split, error) ||
        !query_numbers(SQL("samples", grouping), &samples, error))
        return false;
    if (!query_run(SQL("delete_signatures", grouping), error) || !query_run(SQL("delete", grouping), error))
        return false;
    GUARD(json_decref)
    json_t *task = json_pack(
        "{sI sI sI so so so sO?}", "grouping", (json_int_t)grouping, "undo", (json_int_t)undoing->undo,
        "cluster", (json_int_t)undoing->subject.cluster, "merged", numbers_to_json(&unsettled.merged),
        "split", numbers_to_json(&unsettled.split), "samples", numbers_to_json(&samples), "sides", sides);
    return run_task(store, task, error);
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
