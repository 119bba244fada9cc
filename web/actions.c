#include "web/actions.h"

#include "schema/crashes/clusters.h"
#include "schema/crashes/crashes.h"
#include "triage/marks.h"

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

int action_decide(struct store *store, const char *cluster_id, const struct decision *decision,
                  struct error *error)
{
    int64_t number;
    if (!decision_check(decision, error))
        return 400;
    int status = action_find_cluster(store, cluster_id, &number, error);
    if (status)
        return status;
    return triage_decide(store, number, decision, error) ? 0 : 500;
}

int action_mark(struct store *store, const struct host_mark *mark, struct error *error)
{
    const char *note = mark->note && *mark->note ? mark->note : NULL;
    if (!mark_check(mark->word, note, error))
        return 400;
    int status = action_find_host(store, mark->host, error);
    if (status)
        return status;
    return inventory_mark(store, mark->host, mark->word, mark->time, note, error) ? 0 : 500;
}

int action_inquire(struct inquirer *inquirer, const struct inquiry *inquiry, struct buffer *answer,
                   struct error *error)
{
    static const int STATUSES[] = {
        [INQUIRY_ANSWERED] = 0, [INQUIRY_REFUSED] = 400, [INQUIRY_BUSY] = 503, [INQUIRY_BROKEN] = 500};
    return STATUSES[inquirer->run(inquirer, inquiry, answer, error)];
}
