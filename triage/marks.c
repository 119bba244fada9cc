#include "triage/marks.h"

#include "base/text.h"
#include "triage/queries.h"
#include "triage/triage.h"
#include "triage/undo.h"

#define START(name, ...) query_start(store, triage_assets, "marks.sql:" name, __VA_ARGS__)

bool inventory_knows(struct store *store, const char *host, bool *is_known, struct error *error)
{
    int64_t found;
    if (!query_number(START("knows", host), &found, error))
        return false;
    *is_known = found;
    return true;
}

bool mark_check(const char *word, const char *note, struct error *error)
{
    if (!word)
        return failure(error, "the mark is 'drained', 'repaired' or 'none'");
    if (!text_among(word, (const char *const[]){"drained", "repaired", "none", NULL}))
        return failure(error, "the mark is 'drained', 'repaired' or 'none', not '%.60s'", word);
    return change_check_text("note", note, TRIAGE_MOST_NOTE, error);
}

static enum change_outcome mark(struct store *store, const char *host, const char *word, int64_t time,
                                const char *note, const struct change *change, struct error *error)
{
    GUARD(json_decref) json_t *before = rows_array(START("save", host), error);
    if (!before)
        return CHANGE_FAILED;
    bool removes = text_equal(word, "none");
    GUARD(free) char *summary = removes ? must_copy("Cleared its marks") : must_format("Marked %s", word);
    GUARD(json_decref) json_t *facts = json_pack("{ss ss?}", "mark", word, "note", note);
    struct trail_entry entry = {TRAIL_MARK, {.host = host}, change->author, summary, facts, before};
    enum change_outcome outcome = change_check_revision(store, change, &entry, error);
    if (outcome != CHANGE_MADE)
        return outcome;
    if (removes && !json_array_size(before))
        return CHANGE_NEEDLESS;
    struct query query = removes ? START("unmark", host) : START("mark", host, time, word, note);
    if (!query_run(query, error) || !trail_add(store, &entry, NULL, error))
        return CHANGE_FAILED;
    return store_mark_changed(store, error) ? CHANGE_MADE : CHANGE_FAILED;
}

enum change_outcome inventory_mark(struct store *store, const char *host, const char *word, int64_t time,
                                   const char *note, const struct change *change, struct error *error)
{
    bool is_known;
    if (!mark_check(word, note, error))
        return CHANGE_REFUSED;
    if (!inventory_knows(store, host, &is_known, error))
        return CHANGE_FAILED;
    if (!is_known)
        return change_refuse(error, "no host is named '%s'; 'epicore hosts --limit 0' lists them", host);
    enum change_outcome outcome = change_begin(store, change, error);
    if (outcome == CHANGE_MADE)
        outcome = mark(store, host, word, time, note, change, error);
    return change_finish(store, outcome, error);
}

enum change_outcome undo_mark(const struct undoing *undoing, struct error *error)
{
    struct store *store = undoing->store;
    GUARD(free) char *marks = json_dumps(undoing->before, JSON_COMPACT);
    if (!query_run(START("unmark", undoing->subject.host), error))
        return CHANGE_FAILED;
    struct query query = START("restore", undoing->subject.host, marks);
    return query_finish(&query, error) && store_mark_changed(store, error) ? CHANGE_MADE : CHANGE_FAILED;
}
