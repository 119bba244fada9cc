#include "triage/triage.h"

#include "base/text.h"
#include "base/time.h"
#include "schema/crashes/clusters.h"
#include "triage/queries.h"

#include <strings.h>

static bool check_text(const char *what, const char *text, size_t most, struct error *error)
{
    if (!text)
        return true;
    if (strlen(text) > most)
        return failure(error, "the %s is longer than %zu bytes", what, most);
    GUARD(json_decref) json_t *valid = json_string(text);
    return valid || failure(error, "the %s is not UTF-8", what);
}

bool decision_check(const struct decision *decision, struct error *error)
{
    static const char *const STATES[] = {"open", "resolved", "ignored", NULL};
    const char *ticket = decision->ticket;
    if (decision->state && !text_among(decision->state, STATES))
        return failure(error, "the state is 'open', 'resolved' or 'ignored', not '%s'", decision->state);
    if (!check_text("note", decision->note, TRIAGE_MOST_NOTE, error) ||
        !check_text("ticket", ticket, TRIAGE_MOST_TICKET, error))
        return false;
    bool is_link = ticket && (!strncasecmp(ticket, "https://", 8) || !strncasecmp(ticket, "http://", 7));
    if (ticket && strpbrk(ticket, is_link ? " \t\r\n" : ":\t\r\n"))
        return failure(error, "the ticket is an http(s) URL or a name such as OPS-123");
    return true;
}

static bool write_decision(struct store *store, int64_t cluster, const struct decision *decision,
                           struct error *error)
{
    struct query query = TRIAGE_QUERY(store, "triage.sql:annotate");
    bind_integer(&query, cluster);
    bind_integer(&query, time_now());
    bind_text(&query, decision->note);
    bind_text(&query, decision->ticket);
    if (!query_finish(&query, error))
        return false;
    if (!decision->state)
        return true;
    query = TRIAGE_QUERY(store, "triage.sql:set_state");
    bind_integer(&query, cluster);
    bind_integer(&query, time_now());
    bind_text(&query, decision->state);
    return query_finish(&query, error);
}

bool triage_decide(struct store *store, int64_t cluster, const struct decision *decision, struct error *error)
{
    if (!decision_check(decision, error))
        return false;
    if (store_begin(store, error) && write_decision(store, cluster, decision, error))
        return store_commit(store, error);
    store_rollback(store);
    return false;
}

json_t *triage_of(struct store *store, int64_t cluster, struct error *error)
{
    struct query query = TRIAGE_QUERY(store, "triage.sql:describe");
    bind_integer(&query, cluster);
    return first_row(&query, error);
}

bool triage_annotate(struct store *store, json_t *cluster, struct error *error)
{
    static const char *const KEYS[] = {"state", "note", "ticket"};
    int64_t number;
    if (!cluster_find(store, json_member_text(cluster, "id") ?: "", &number, error))
        return false;
    GUARD(json_decref) json_t *triage = triage_of(store, number, error);
    for (size_t i = 0; triage && i < COUNT_OF(KEYS); i++)
        json_object_set(cluster, KEYS[i], json_object_get(triage, KEYS[i]) ?: json_null());
    return triage != NULL;
}
