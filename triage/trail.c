#include "triage/trail.h"

#include "base/text.h"
#include "base/time.h"
#include "schema/crashes/clusters.h"
#include "triage/queries.h"

#define START(name, ...) TRIAGE_QUERY(store, "trail.sql:" name, __VA_ARGS__)

json_t *trail_of(struct store *store, struct subject subject, int64_t after, int64_t most,
                 struct error *error)
{
    struct query query = START("entries", row_reference(subject.cluster), subject.host, after, most);
    GUARD(json_decref) json_t *entries = json_array();
    while (query_next(&query))
        json_array_append_new(entries, json_loads(column_text(&query, 0), 0, NULL));
    return query_finish(&query, error) ? TAKE(entries) : NULL;
}

bool trail_revision(struct store *store, struct subject subject, int64_t *revision, struct error *error)
{
    if (!subject.cluster && !subject.host)
        return query_number(START("last"), revision, error);
    return query_number(START("revision", row_reference(subject.cluster), subject.host), revision, error);
}

bool trail_annotate(struct store *store, struct subject subject, json_t *object, struct error *error)
{
    int64_t revision;
    if (!trail_revision(store, subject, &revision, error))
        return false;
    json_object_set_new(object, "revision", json_integer(revision));
    return !json_object_set_new(object, "trail", trail_of(store, subject, 0, TRAIL_MOST_SHOWN, error));
}

const char *trail_kind_name(enum trail_kind kind)
{
    return (const char *const[]){"decision", "merge", "split", "mark", "undo"}[kind];
}

bool trail_add(struct store *store, const struct trail_entry *entry, int64_t *number, struct error *error)
{
    GUARD(free) char *facts = json_dumps(entry->facts, JSON_COMPACT);
    GUARD(free) char *before = json_dumps(entry->before, JSON_COMPACT);
    int64_t unwanted;
    struct query query = START("add", row_reference(entry->subject.cluster), entry->subject.host, time_now(),
                               trail_kind_name(entry->kind), entry->author, entry->summary, facts, before,
                               row_reference(entry->undoes));
    return query_insert(query, number ?: &unwanted, error);
}

bool change_check_text(const char *what, const char *text, size_t most, struct error *error)
{
    if (!text)
        return true;
    if (strlen(text) > most)
        return failure(error, "the %s is longer than %zu bytes", what, most);
    GUARD(json_decref) json_t *valid = json_string(text);
    return valid || failure(error, "the %s is not UTF-8", what);
}

enum change_outcome change_begin(struct store *store, const struct change *change, struct error *error)
{
    if (!change_check_text("name", change->author, AUTHOR_MOST_BYTES, error))
        return CHANGE_REFUSED;
    return store_begin(store, error) ? CHANGE_MADE : CHANGE_FAILED;
}

enum change_outcome change_check_revision(struct store *store, const struct change *change,
                                          const struct trail_entry *entry, struct error *error)
{
    int64_t revision;
    if (!trail_revision(store, entry->subject, &revision, error))
        return CHANGE_FAILED;
    if (!change->revision.known || revision <= change->revision.value)
        return CHANGE_MADE;
    GUARD(json_decref) json_t *since = trail_of(store, entry->subject, revision - 1, -1, error);
    if (!since)
        return CHANGE_FAILED;
    const json_t *last = json_array_get(since, json_array_size(since) - 1);
    bool same_facts = !entry->facts || json_equal(entry->facts, json_object_get(last, "facts"));
    if (same_facts && text_equal(json_member_text(last, "kind"), trail_kind_name(entry->kind)))
        return CHANGE_REPEATED;
    const char *author = json_member_text(last, "author");
    char id[CLUSTER_ID_SIZE];
    if (!cluster_id_of(store, entry->subject.cluster, id, error))
        return CHANGE_FAILED;
    error_set(error, "the %s %.80s has changed since you looked (%s%s%s: %s)",
              entry->subject.host ? "host" : "cluster", entry->subject.host ?: id,
              json_member_text(last, "time"), author ? ", " : "", author ?: "",
              json_member_text(last, "summary"));
    return CHANGE_STALE;
}

enum change_outcome change_finish(struct store *store, enum change_outcome outcome, struct error *error)
{
    if (outcome == CHANGE_MADE && !store_commit(store, error))
        outcome = CHANGE_FAILED;
    store_rollback(store);
    return outcome;
}
