#include "triage/sources.h"

#include "base/text.h"
#include "base/time.h"
#include "triage/queries.h"

json_t *sources_health(struct store *store, struct error *error)
{
    struct query query = TRIAGE_QUERY(store, "sources.sql:health");
    json_t *sources = rows_array(query, error);
    FOR_EACH_ITEM (source, sources)
        json_object_set_new(source, "watched",
                            json_boolean(json_integer_value(json_object_get(source, "watched"))));
    return sources;
}

bool source_polled(struct store *store, const struct poll *poll, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    struct query query =
        TRIAGE_QUERY(store, "sources.sql:polled", utf8_copy(&arena, poll->source, RECORD_MOST_TEXT),
                     time_now(), poll->problem ? utf8_copy(&arena, poll->problem, RECORD_MOST_TEXT) : NULL,
                     row_reference(poll->interval));
    return query_finish(&query, error);
}

bool source_news_since(struct store *store, const char *source, int64_t *since, struct error *error)
{
    *since = INT64_MIN;
    if (!source)
        return true;
    GUARD(arena_release) struct arena arena = {0};
    struct query query =
        TRIAGE_QUERY(store, "sources.sql:first_answer", utf8_copy(&arena, source, RECORD_MOST_TEXT));
    *since = query_next(&query) && column_maybe(&query, 0).known ? column_integer(&query, 0) : INT64_MAX;
    return query_finish(&query, error);
}

bool source_is_backfill(struct store *store, const char *source, int64_t modified, bool *is_backfill,
                        struct error *error)
{
    int64_t since;
    bool read = source_news_since(store, source, &since, error);
    *is_backfill = modified <= since;
    return read;
}

bool source_forget(struct store *store, const char *source, struct error *error)
{
    int64_t found;
    return query_number(TRIAGE_QUERY(store, "sources.sql:forget", source), &found, error) &&
           (found || failure(error, "no source is named '%s'; the view 'sources' lists them", source));
}
