#include "triage/marks.h"

#include "base/text.h"
#include "triage/queries.h"
#include "triage/triage.h"

#define SQL(name) "marks.sql:" name

bool inventory_knows(struct store *store, const char *host, bool *is_known, struct error *error)
{
    int64_t found;
    struct query query = query_start(store, triage_assets, SQL("knows"));
    bind_text(&query, host);
    if (!query_finish_integer(&query, &found, error))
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
    return !note || strlen(note) <= TRIAGE_MOST_NOTE ||
           failure(error, "a note has at most %d bytes", TRIAGE_MOST_NOTE);
}

static bool put_mark(struct store *store, const char *host, const char *word, int64_t time, const char *note,
                     struct error *error)
{
    bool removes = text_equal(word, "none");
    struct query query = query_start(store, triage_assets, removes ? SQL("unmark") : SQL("mark"));
    bind_text(&query, host);
    if (!removes) {
        bind_integer(&query, time);
        bind_text(&query, word);
        bind_text(&query, note);
    }
    return query_finish(&query, error);
}

bool inventory_mark(struct store *store, const char *host, const char *word, int64_t time, const char *note,
                    struct error *error)
{
    bool is_known;
    if (!mark_check(word, note, error) || !inventory_knows(store, host, &is_known, error))
        return false;
    if (!is_known)
        return failure(error, "no host is named '%s'; 'epicore hosts --limit 0' lists them", host);
    bool done = store_begin(store, error) && put_mark(store, host, word, time, note, error) &&
                store_mark_changed(store, error) && store_commit(store, error);
    store_rollback(store);
    return done;
}
