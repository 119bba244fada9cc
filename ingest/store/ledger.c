#include "ingest/store/ledger.h"

#include "base/text.h"
#include "base/time.h"
#include "schema/query.h"

#define START(name, ...) query_start(store, ingest_assets, "store/ledger.sql:" name, __VA_ARGS__)

bool ledger_find(struct store *store, const char *source, struct ledger_entry *entry, struct error *error)
{
    struct query query = START("find", source);
    *entry = (struct ledger_entry){0};
    if (query_next(&query))
        *entry = (struct ledger_entry){true,
                                       column_integer(&query, 0),
                                       column_maybe(&query, 1),
                                       column_maybe(&query, 2),
                                       column_integer(&query, 3),
                                       column_integer(&query, 4)};
    return query_finish(&query, error);
}

/* A path need not be UTF-8, and what the views show must be. */
static const char *readable(struct arena *arena, const char *text)
{
    return utf8_copy(arena, text, RECORD_MOST_TEXT);
}

static bool add_failures(struct store *store, const char *input, const failure_list *failures,
                         struct error *error)
{
    FOR_EACH (failure, failures) {
        GUARD(arena_release) struct arena arena = {0};
        struct query query = START("add_failure", input, readable(&arena, failure->source),
                                   readable(&arena, failure->reason), failure->transient, time_now());
        if (!query_finish(&query, error))
            return false;
    }
    return true;
}

static bool write_input(struct query query, const char *key, const struct result *result, uint64_t stamp,
                        struct maybe left_out, struct error *error)
{
    struct maybe transient = {0, result->failures.count > 0};
    FOR_EACH (failure, &result->failures)
        transient.value |= failure->transient;
    bind_text(&query, key);
    bind_integer(&query, (int64_t)stamp);
    bind_maybe(&query, left_out);
    bind_maybe(&query, transient.known ? known(time_now()) : (struct maybe){0});
    bind_maybe(&query, transient);
    return query_finish(&query, error);
}

bool ledger_note(struct store *store, const char *key, const struct result *result, uint64_t stamp,
                 struct maybe left_out, struct error *error)
{
    if (!write_input(START("add"), key, result, stamp, left_out, error))
        return false;
    bool is_new = sqlite3_changes(store_connection(store));
    return (is_new || (write_input(START("update"), key, result, stamp, left_out, error) &&
                       query_run(START("clear_failures", key), error))) &&
           add_failures(store, key, &result->failures, error);
}

bool ledger_note_listing(struct store *store, const text_list *listed, const failure_list *failures,
                         struct error *error)
{
    int64_t any;
    if (!query_number(START("has_unlisted"), &any, error) ||
        ((any || failures->count) && !store_begin(store, error)))
        return false;
    for (size_t i = 0; any && i < listed->count; i++) {
        GUARD(arena_release) struct arena arena = {0};
        if (!query_run(START("clear_unlisted", readable(&arena, listed->items[i])), error))
            return false;
    }
    return add_failures(store, "", failures, error);
}

bool ledger_prune(struct store *store, int64_t before, bool dry_run, int64_t *count, struct error *error)
{
    if (!query_number(START("count_old", before), count, error))
        return false;
    if (dry_run || !*count)
        return true;
    return query_run(START("drop_old", before), error);
}
