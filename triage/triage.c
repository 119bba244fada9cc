#include "triage/triage.h"

#include "base/buffer.h"
#include "base/time.h"
#include "schema/crashes/clusters.h"
#include "schema/crashes/decisions.h"
#include "triage/queries.h"
#include "triage/undo.h"

#include <ctype.h>
#include <strings.h>

bool decision_set_state(struct decision *decision, const char *name, struct error *error)
{
    decision->sets_state = name != NULL;
    decision->state = cluster_state_named(name);
    if (name && (decision->state == STATE_COUNT || decision->state == STATE_REGRESSED))
        return failure(error, "the state is 'open', 'resolved' or 'ignored', not '%.60s'", name);
    return true;
}

bool decision_check(const struct decision *decision, struct error *error)
{
    const char *ticket = decision->ticket, *release = decision->release;
    if (!change_check_text("note", decision->note, TRIAGE_MOST_NOTE, error) ||
        !change_check_text("ticket", ticket, TRIAGE_MOST_TICKET, error) ||
        !change_check_text("release", release, RELEASE_MOST_BYTES, error))
        return false;
    if (release && *release && !(decision->sets_state && decision->state == STATE_RESOLVED))
        return failure(error, "a release goes only with the state 'resolved'");
    bool is_link = ticket && (!strncasecmp(ticket, "https://", 8) || !strncasecmp(ticket, "http://", 7));
    if (ticket && strpbrk(ticket, is_link ? " \t\r\n" : ":\t\r\n"))
        return failure(error, "the ticket is an http(s) URL or a name such as OPS-123");
    return true;
}

json_t *decision_save(struct store *store, int64_t cluster, struct error *error)
{
    return first_row(TRIAGE_QUERY(store, "triage.sql:save", cluster), error);
}

bool decision_restore(struct store *store, int64_t cluster, const json_t *saved, struct error *error)
{
    GUARD(free) char *text = json_dumps(saved, JSON_COMPACT);
    if (!query_run(TRIAGE_QUERY(store, "triage.sql:clear", cluster), error))
        return false;
    return query_run(TRIAGE_QUERY(store, "triage.sql:restore", cluster, time_now(), text), error);
}

void decision_take_state(json_t *saved, const json_t *from)
{
    FOR_EACH_KEY (key, value, from)
        if (!text_equal(key, "note") && !text_equal(key, "ticket"))
            json_object_set(saved, key, value);
}

static bool differs(const json_t *saved, const char *key, const char *wanted)
{
    return wanted && !text_equal(json_member_text(saved, key) ?: "", wanted);
}

static json_t *text_or_null(const char *text)
{
    return text && *text ? json_string(text) : json_null();
}

/* What the decision changes, in words and as the members of an object. */
static json_t *describe(const struct decision *decision, const json_t *before, struct buffer *summary)
{
    static const char *const VERBS[] = {
        [STATE_OPEN] = "reopened", [STATE_RESOLVED] = "resolved", [STATE_IGNORED] = "ignored"};
    json_t *facts = json_object();
    const char *state = decision->sets_state ? cluster_state_name(decision->state) : NULL;
    bool resolves = state && decision->state == STATE_RESOLVED;
    if (differs(before, "state", state) || (resolves && differs(before, "resolved_in", decision->release))) {
        json_object_set_new(facts, "state", json_string(state));
        json_object_set_new(facts, "resolved_in", text_or_null(decision->release));
        buffer_printf(summary, "%s", VERBS[decision->state]);
        if (json_member_text(facts, "resolved_in"))
            buffer_printf(summary, " in release %s", decision->release);
    }
    if (differs(before, "note", decision->note)) {
        json_object_set_new(facts, "note", text_or_null(decision->note));
        buffer_add_item(summary, "; ", "%s the note", *decision->note ? "wrote" : "cleared");
    }
    if (differs(before, "ticket", decision->ticket)) {
        json_object_set_new(facts, "ticket", text_or_null(decision->ticket));
        buffer_add_item(summary, "; ", "%s the ticket", *decision->ticket ? "set" : "cleared");
    }
    if (summary->size)
        summary->data[0] = (char)toupper(summary->data[0]);
    return facts;
}

static bool write_decision(struct store *store, int64_t cluster, const struct decision *decision,
                           bool with_state, struct error *error)
{
    struct query query =
        TRIAGE_QUERY(store, "triage.sql:annotate", cluster, time_now(), decision->note, decision->ticket);
    if (!query_finish(&query, error))
        return false;
    if (!with_state)
        return true;
    query = TRIAGE_QUERY(store, "triage.sql:set_state", cluster, time_now(),
                         cluster_state_name(decision->state), decision->release);
    return query_finish(&query, error);
}

static enum change_outcome decide(struct store *store, int64_t cluster, const struct decision *decision,
                                  const struct change *change, struct error *error)
{
    GUARD(buffer_release) struct buffer summary = {.limit = KIB};
    GUARD(json_decref) json_t *before = decision_save(store, cluster, error);
    if (!before)
        return CHANGE_FAILED;
    GUARD(json_decref) json_t *facts = describe(decision, before, &summary);
    struct trail_entry entry = {TRAIL_DECISION,        {cluster}, change->author,
                                buffer_text(&summary), facts,     before};
    enum change_outcome outcome = change_check_revision(store, change, &entry, error);
    /* Whatever has happened meanwhile, a decision that changes nothing loses nothing. */
    if (outcome != CHANGE_FAILED && !json_object_size(facts))
        return outcome == CHANGE_MADE ? CHANGE_NEEDLESS : CHANGE_REPEATED;
    if (outcome != CHANGE_MADE)
        return outcome;
    bool with_state = json_object_get(facts, "state") != NULL;
    if (!write_decision(store, cluster, decision, with_state, error) ||
        !trail_add(store, &entry, NULL, error))
        return CHANGE_FAILED;
    return CHANGE_MADE;
}

static enum change_outcome decide_all(struct store *store, const number_list *clusters,
                                      const struct decision *decision, const struct change *change,
                                      struct error *error)
{
    enum change_outcome best = CHANGE_NEEDLESS;
    FOR_EACH (each, clusters) {
        int64_t cluster = *each;
        if (!cluster_now(store, &cluster, error))
            return CHANGE_FAILED;
        enum change_outcome outcome = decide(store, cluster, decision, change, error);
        if (!change_succeeded(outcome))
            return outcome;
        best = MIN(best, outcome);
    }
    return best;
}

enum change_outcome triage_decide(struct store *store, const number_list *clusters,
                                  const struct decision *decision, const struct change *change,
                                  struct error *error)
{
    if (!decision_check(decision, error))
        return CHANGE_REFUSED;
    enum change_outcome outcome = change_begin(store, change, error);
    if (outcome == CHANGE_MADE)
        outcome = decide_all(store, clusters, decision, change, error);
    return change_finish(store, outcome, error);
}

enum change_outcome undo_decision(const struct undoing *undoing, struct error *error)
{
    struct store *store = undoing->store;
    int64_t cluster = undoing->subject.cluster;
    GUARD(json_decref) json_t *saved = decision_save(store, cluster, error);
    if (!saved)
        return CHANGE_FAILED;
    FOR_EACH_KEY (key, value, undoing->facts) {
        if (!json_equal(value, json_object_get(saved, key)))
            return change_refuse(error,
                                 "that cannot be undone, because another cluster's decision has joined it");
        json_object_set(saved, key, json_object_get(undoing->before, key));
    }
    if (json_object_get(undoing->facts, "state"))
        decision_take_state(saved, undoing->before);
    if (!decision_restore(store, cluster, saved, error) || !decision_review(store, cluster, error))
        return CHANGE_FAILED;
    return CHANGE_MADE;
}

bool triage_read(struct store *store, int64_t cluster, struct arena *arena, struct cluster_triage *triage,
                 struct error *error)
{
    enum { STATE = 1, NOTE, TICKET, RESOLVED_IN, SINCE, REASON, REGRESSED_BY };
    struct query query = TRIAGE_QUERY(store, "triage.sql:describe", cluster);
    *triage = (struct cluster_triage){STATE_OPEN};
    if (!query_next(&query))
        return query_finish(&query, error);
    triage->state = cluster_state_named(column_text(&query, STATE));
    triage->since.known = time_parse(column_text(&query, SINCE) ?: "", &triage->since.value, NULL);
    triage->note = arena_copy(arena, column_text(&query, NOTE));
    triage->ticket = arena_copy(arena, column_text(&query, TICKET));
    triage->resolved_in = arena_copy(arena, column_text(&query, RESOLVED_IN));
    triage->reason = arena_copy(arena, column_text(&query, REASON));
    triage->regressed_by = arena_copy(arena, column_text(&query, REGRESSED_BY));
    return query_finish(&query, error);
}

json_t *triage_of(struct store *store, int64_t cluster, struct error *error)
{
    return first_row(TRIAGE_QUERY(store, "triage.sql:describe", cluster), error);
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
