#include "triage/undo.h"

#include "base/text.h"
#include "epidemiology/words.h"
#include "schema/crashes/clusters.h"
#include "triage/queries.h"
#include "triage/regroup.h"

#include <inttypes.h>

typedef enum change_outcome undoer(const struct undoing *undoing, struct error *error);

static undoer *undoer_of(const json_t *entry)
{
    static undoer *const UNDOERS[] = {[TRAIL_DECISION] = undo_decision,
                                      [TRAIL_MERGE] = undo_merge,
                                      [TRAIL_SPLIT] = undo_split,
                                      [TRAIL_MARK] = undo_mark};
    for (enum trail_kind kind = 0; kind < COUNT_OF(UNDOERS); kind++)
        if (text_equal(json_member_text(entry, "kind"), trail_kind_name(kind)))
            return UNDOERS[kind];
    return NULL;
}

/* Without a number: the last change that a person made and that still stands. */
static const json_t *find_entry(const json_t *entries, int64_t number)
{
    FOR_EACH_ITEM (entry, entries) {
        bool stands = undoer_of(entry) && !json_is_true(json_object_get(entry, "undone"));
        if (number ? count_at(entry, "number") == number : stands)
            return entry;
    }
    return NULL;
}

static enum change_outcome undo_entry(struct store *store, struct subject subject, const json_t *entry,
                                      const struct change *change, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(json_decref) json_t *facts = json_pack("{sI}", "undoes", (json_int_t)count_at(entry, "number"));
    const char *summary = arena_format(&arena, "Undid: %s", json_member_text(entry, "summary")), *text;
    struct trail_entry undo = {TRAIL_UNDO, subject, change->author,
                               summary,    facts,   .undoes = count_at(entry, "number")};
    enum change_outcome outcome = change_check_revision(store, change, &undo, error);
    if (outcome != CHANGE_MADE)
        return outcome;
    if (json_is_true(json_object_get(entry, "undone")))
        return CHANGE_NEEDLESS;
    if (!json_is_true(json_object_get(entry, "can_undo")))
        return change_refuse(error, "'%s' cannot be undone: only the last change can, or a merge or a split",
                             json_member_text(entry, "summary"));

    struct undoing undoing = {store, subject, undo.undoes, .facts = json_object_get(entry, "facts")};
    if (!query_text(TRIAGE_QUERY(store, "trail.sql:before", undo.undoes), &arena, &text, error) ||
        !trail_add(store, &undo, &undoing.undo, error))
        return CHANGE_FAILED;
    GUARD(json_decref) json_t *before = json_loads(text ?: "{}", 0, NULL);
    undoing.before = before;
    return undoer_of(entry)(&undoing, error);
}

static enum change_outcome undo(struct store *store, struct subject subject, int64_t number,
                                const struct change *change, struct error *error)
{
    if (subject.cluster && !cluster_now(store, &subject.cluster, error))
        return CHANGE_FAILED;
    GUARD(json_decref) json_t *entries = trail_of(store, subject, 0, -1, error);
    if (!entries)
        return CHANGE_FAILED;
    const json_t *entry = find_entry(entries, number);
    if (entry)
        return undo_entry(store, subject, entry, change, error);
    if (number)
        return change_refuse(error, "its trail has no change %" PRId64, number);
    return change_refuse(error, "its trail has no change to undo");
}

enum change_outcome triage_undo(struct store *store, struct subject subject, int64_t entry,
                                const struct change *change, struct error *error)
{
    GUARD(store_end_job) struct store *job = subject.cluster ? regroup_begin(store, error) : NULL;
    if (subject.cluster && !job)
        return CHANGE_FAILED;
    enum change_outcome outcome = change_begin(store, change, error);
    if (outcome == CHANGE_MADE)
        outcome = undo(store, subject, entry, change, error);
    return change_finish(store, outcome, error);
}
