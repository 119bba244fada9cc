#include "web/actions.h"

#include "schema/crashes/clusters.h"
#include "schema/crashes/crashes.h"
#include "triage/marks.h"
#include "triage/regroup.h"
#include "triage/undo.h"

/* A look-up that fails with a number has met several that start alike. */
static int status_of_look_up(bool sound, int64_t number, const char *thing, const char *id,
                             struct error *error)
{
    if (!sound)
        return number ? 400 : 500;
    if (!number)
        error_set(error, "no %s has the id '%.80s'", thing, id);
    return number ? 0 : 404;
}

int action_find_cluster(struct store *store, const char *id, int64_t *number, struct error *error)
{
    *number = 0;
    bool sound = cluster_find(store, id, number, error);
    return status_of_look_up(sound, *number, "cluster", id, error);
}

int action_find_crash(struct store *store, const char *id, int64_t *number, struct error *error)
{
    *number = 0;
    bool sound = crash_find_prefix(store, id, number, error);
    return status_of_look_up(sound, *number, "crash", id, error);
}

int action_find_host(struct store *store, const char *name, struct error *error)
{
    bool is_known;
    if (!inventory_knows(store, name, &is_known, error))
        return 500;
    if (!is_known)
        error_set(error, "no host is named '%.80s'", name);
    return is_known ? 0 : 404;
}

static int find_clusters(struct action *action, const text_list *ids, number_list *numbers)
{
    int status = 0;
    for (size_t i = 0; i < ids->count && !status; i++)
        status = action_find_cluster(action->store, ids->items[i], vector_add(numbers), action->error);
    return status;
}

static int conclude(struct action *action, enum change_outcome outcome)
{
    static const int STATUSES[] = {[CHANGE_REFUSED] = 400, [CHANGE_STALE] = 409, [CHANGE_FAILED] = 500};
    action->outcome = outcome;
    return STATUSES[outcome];
}

int action_decide(struct action *action, const text_list *cluster_ids, const struct decision *decision)
{
    GUARD(vector_release) number_list clusters = {0};
    int status = find_clusters(action, cluster_ids, &clusters);
    return status
               ?: conclude(action,
                           triage_decide(action->store, &clusters, decision, &action->change, action->error));
}

int action_merge(struct action *action, const char *target_id, const text_list *other_ids)
{
    GUARD(vector_release) number_list others = {0};
    int64_t target;
    int status = action_find_cluster(action->store, target_id, &target, action->error);
    if (!status)
        status = find_clusters(action, other_ids, &others);
    return status
               ?: conclude(action,
                           triage_merge(action->store, target, &others, &action->change, action->error));
}

int action_split(struct action *action, const char *cluster_id, int64_t functions)
{
    int64_t cluster;
    int status = action_find_cluster(action->store, cluster_id, &cluster, action->error);
    return status
               ?: conclude(action,
                           triage_split(action->store, cluster, functions, &action->change, action->error));
}

int action_mark(struct action *action, const struct host_mark *mark)
{
    const char *note = mark->note && *mark->note ? mark->note : NULL;
    if (!mark_check(mark->word, note, action->error))
        return 400;
    int status = action_find_host(action->store, mark->host, action->error);
    if (status)
        return status;
    return conclude(action, inventory_mark(action->store, mark->host, mark->word, mark->time, note,
                                           &action->change, action->error));
}

int action_undo(struct action *action, const char *cluster_id, const char *host, int64_t entry)
{
    struct subject subject = {.host = host};
    int status = host ? action_find_host(action->store, host, action->error)
                      : action_find_cluster(action->store, cluster_id, &subject.cluster, action->error);
    return status
               ?: conclude(action,
                           triage_undo(action->store, subject, entry, &action->change, action->error));
}

int action_inquire(struct inquirer *inquirer, const struct inquiry *inquiry, struct buffer *answer,
                   struct error *error)
{
    return inquiry_status(inquirer->run(inquirer, inquiry, answer, error));
}
