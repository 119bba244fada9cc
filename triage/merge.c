/* An entry's `before` is a list of {cluster, decision, trail}, with the target first. */
#include "base/buffer.h"
#include "base/text.h"
#include "epidemiology/words.h"
#include "schema/crashes/clusters.h"
#include "schema/crashes/decisions.h"
#include "triage/queries.h"
#include "triage/regroup.h"
#include "triage/triage.h"
#include "triage/undo.h"

#define SQL(name, ...) TRIAGE_QUERY(store, name, __VA_ARGS__)

enum { MOST_NAMED = 3 };

static size_t count_of(const number_list *numbers, int64_t number)
{
    size_t count = 0;
    FOR_EACH (each, numbers)
        count += *each == number;
    return count;
}

/* The live clusters, each once, with the target first. */
static bool gather(struct store *store, int64_t target, const number_list *others, number_list *clusters,
                   struct error *error)
{
    for (size_t i = 0; i <= others->count; i++) {
        int64_t cluster = i ? others->items[i - 1] : target;
        if (!cluster_now(store, &cluster, error))
            return false;
        if (!count_of(clusters, cluster))
            *vector_add(clusters) = cluster;
    }
    return true;
}

static json_t *remember_side(struct store *store, int64_t cluster, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *trail;
    GUARD(json_decref) json_t *decision = decision_save(store, cluster, error);
    if (!decision || !query_text(SQL("merge.sql:trail", cluster), &arena, &trail, error))
        return NULL;
    return json_pack("{sI sO ss}", "cluster", (json_int_t)cluster, "decision", decision, "trail", trail);
}

static void add_to_note(json_t *decision, const char *text)
{
    const char *note = json_member_text(decision, "note");
    if (!text || (note && strstr(note, text)))
        return;
    json_object_set_new(decision, "note", json_sprintf("%s%s%s", note ?: "", note ? "\n" : "", text));
}

static bool is_regressed(const json_t *decision)
{
    return cluster_state_named(json_member_text(decision, "state")) == STATE_REGRESSED;
}

static json_t *joint_decision(const json_t *sides)
{
    json_t *joint = json_copy(json_object_get(json_array_get(sides, 0), "decision"));
    for (size_t i = 1; i < json_array_size(sides); i++) {
        const json_t *other = json_object_get(json_array_get(sides, i), "decision");
        const char *ticket = json_member_text(other, "ticket");
        if (is_regressed(other) && !is_regressed(joint))
            decision_take_state(joint, other);
        add_to_note(joint, json_member_text(other, "note"));
        if (!json_member_text(joint, "ticket"))
            json_object_set(joint, "ticket", json_object_get(other, "ticket"));
        else if (!text_equal(ticket, json_member_text(joint, "ticket")))
            add_to_note(joint, ticket);
    }
    return joint;
}

/* "Merged 3f2a9c10b7e4 and 2 more into 62effb6788b5", and {into, merged}. */
static json_t *describe(struct store *store, const number_list *clusters, struct buffer *summary,
                        struct error *error)
{
    char target[CLUSTER_ID_SIZE], id[CLUSTER_ID_SIZE];
    GUARD(json_decref) json_t *ids = json_array();
    for (size_t i = 1; i < clusters->count; i++) {
        if (!cluster_id_of(store, clusters->items[i], id, error))
            return NULL;
        json_array_append_new(ids, json_string(id));
        if (i <= MOST_NAMED)
            buffer_printf(summary, "%s%s", i == 1 ? "Merged " : ", ", id);
    }
    if (json_array_size(ids) > MOST_NAMED)
        buffer_printf(summary, " and %zu more", json_array_size(ids) - MOST_NAMED);
    if (!cluster_id_of(store, clusters->items[0], target, error))
        return NULL;
    buffer_printf(summary, " into %s", target);
    return json_pack("{ss sO}", "into", target, "merged", ids);
}

/* All get the joint decision first, so that no crash meets another state as it moves. */
static bool join(struct store *store, int64_t grouping, const number_list *clusters, const json_t *sides,
                 struct error *error)
{
    GUARD(json_decref) json_t *joint = joint_decision(sides);
    FOR_EACH (cluster, clusters)
        if (!decision_restore(store, *cluster, joint, error))
            return false;
    return regroup_add(store, grouping, clusters, 0, error);
}

static enum change_outcome merge(struct store *store, const number_list *clusters,
                                 const struct change *change, struct error *error)
{
    GUARD(buffer_release) struct buffer summary = {.limit = KIB};
    GUARD(json_decref) json_t *sides = json_array();
    GUARD(json_decref) json_t *facts = describe(store, clusters, &summary, error);
    struct trail_entry entry = {TRAIL_MERGE, {0}, change->author, buffer_text(&summary), facts, sides};
    if (!facts)
        return CHANGE_FAILED;
    FOR_EACH (cluster, clusters) {
        entry.subject.cluster = *cluster;
        enum change_outcome outcome = change_check_revision(store, change, &entry, error);
        if (outcome != CHANGE_MADE)
            return outcome;
        if (json_array_append_new(sides, remember_side(store, *cluster, error)))
            return CHANGE_FAILED;
    }
    int64_t grouping;
    entry.subject.cluster = clusters->items[0];
    if (!trail_add(store, &entry, &grouping, error) || !join(store, grouping, clusters, sides, error))
        return CHANGE_FAILED;
    return CHANGE_MADE;
}

enum change_outcome triage_merge(struct store *store, int64_t target, const number_list *others,
                                 const struct change *change, struct error *error)
{
    GUARD(vector_release) number_list clusters = {0};
    if (!others->count || others->count > MERGE_MOST_CLUSTERS)
        return change_refuse(error, "a merge takes from 1 to %d other clusters", MERGE_MOST_CLUSTERS);
    GUARD(store_end_job) struct store *job = regroup_begin(store, error);
    enum change_outcome outcome = job ? change_begin(store, change, error) : CHANGE_FAILED;
    if (outcome == CHANGE_MADE && !gather(store, target, others, &clusters, error))
        outcome = CHANGE_FAILED;
    if (outcome == CHANGE_MADE)
        outcome = clusters.count > 1 ? merge(store, &clusters, change, error) : CHANGE_NEEDLESS;
    return change_finish(store, outcome, error);
}

static bool restore_side(struct store *store, int64_t merge, int64_t cluster, const json_t *side,
                         struct error *error)
{
    const json_t *decision = json_object_get(side, "decision");
    if (!query_run(SQL("merge.sql:trim_trail", cluster, merge, json_member_text(side, "trail")), error))
        return false;
    return !decision ||
           (decision_restore(store, cluster, decision, error) && decision_review(store, cluster, error));
}

bool merge_hand_back(struct store *store, int64_t merge, const json_t *sides, struct error *error)
{
    GUARD(vector_release) number_list places = {0};
    FOR_EACH_ITEM (side, sides)
        if (!query_number(SQL("regroup.sql:cluster_of", count_at(side, "crash")), vector_add(&places), error))
            return false;
    for (size_t i = 0; i < places.count; i++) {
        /* The rules may have come to agree with the merge, and then there is nothing to hand back. */
        bool stands_alone = places.items[i] && count_of(&places, places.items[i]) == 1;
        if (stands_alone && !restore_side(store, merge, places.items[i], json_array_get(sides, i), error))
            return false;
    }
    return true;
}

/* Each cluster gets its own decision back, unless a person has decided about the whole since. One of its
 * crashes shows where it is by then. */
enum change_outcome undo_merge(const struct undoing *undoing, struct error *error)
{
    struct store *store = undoing->store;
    GUARD(json_decref) json_t *sides = json_deep_copy(undoing->before);
    int64_t decided, crash;
    if (!query_number(SQL("merge.sql:changed_since", undoing->subject.cluster, undoing->number), &decided,
                      error))
        return CHANGE_FAILED;
    FOR_EACH_ITEM (side, sides) {
        if (!query_number(SQL("merge.sql:sample", undoing->number, count_at(side, "cluster")), &crash, error))
            return CHANGE_FAILED;
        json_object_set_new(side, "crash", json_integer(crash));
        if (decided)
            json_object_del(side, "decision");
    }
    return regroup_remove(undoing, sides, error) ? CHANGE_MADE : CHANGE_FAILED;
}
