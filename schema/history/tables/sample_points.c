/* The table under the view `samples`: every stored value, with its rate. */
#include "schema/history/tables/scan.h"

#include "base/text.h"

#include <math.h>

enum { TIME = FIRST_OWN_COLUMN, BOOT_ID, UNIX_TIME, MONOTONIC, VALUE, RATE };
enum { TERM_AT = FIRST_OWN_TERM, TERM_SINCE, TERM_UNTIL };
enum { BATCH_HOURS = 3, DATE_LENGTH = 10, HOUR_LENGTH = 13 };

struct point_batch {
    const char *host;
    int64_t first_hour, last_hour;
};

struct point_scan {
    struct history_scan scan;
    VECTOR(struct point_batch) batches;
    size_t next_batch;
    struct history history; /* of the last batch; the rows' boot ids are its own */
};

static int term_of(int column, int operation)
{
    switch (column == TIME ? operation : 0) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        return TERM_AT;
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
        return TERM_SINCE;
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
        return TERM_UNTIL;
    default:
        return NO_TERM;
    }
}

static void add_track(struct point_scan *own, const struct track *track, int64_t since, int64_t until)
{
    GUARD(vector_release) rate_list rates = {0};
    rates_of(&own->history, track, &rates);
    for (size_t i = 0; i < rates.count; i++) {
        const struct point *point = &track->points.items[i];
        struct moment moment = own->history.moments.items[point->moment];
        double rate = track->series->cumulative ? rates.items[i].level : NAN;
        if (moment.time >= since && moment.time < until)
            *vector_add(&own->scan.rows) =
                (struct scan_row){track->series, moment.time, .point = {moment, point->value, rate}};
    }
}

static bool refill(struct history_scan *scan, struct error *error)
{
    struct point_scan *own = (struct point_scan *)scan;
    while (!scan->rows.count && own->next_batch < own->batches.count) {
        const struct point_batch *batch = &own->batches.items[own->next_batch++];
        int64_t since = batch->first_hour * HOUR, until = (batch->last_hour + 1) * HOUR;
        /* A rate depends on the samples on both sides. */
        struct history_request request = {batch->host, since - LONGEST_INTERVAL, until + HOUR,
                                          .only = scan_metrics(scan)};
        scan->host = batch->host;
        history_release(&own->history);
        if (!history_load(&scan->series, &request, &own->history, error))
            return false;
        FOR_EACH (track, &own->history.tracks)
            add_track(own, *track, since, until);
    }
    return true;
}

/* Times are compared as text, so a bound narrows the search only as far as it is spelled as they are. */
static int64_t hour_bound(sqlite3_value *value, bool upper)
{
    const char *text = value ? (const char *)sqlite3_value_text(value) : NULL;
    char spelled[TIME_TEXT_SIZE];
    int64_t time;
    for (int length = HOUR_LENGTH; text && length >= DATE_LENGTH; length -= HOUR_LENGTH - DATE_LENGTH) {
        snprintf(spelled, sizeof spelled, "%.*s%s", length, text, length == HOUR_LENGTH ? ":00:00Z" : "");
        if (time_parse(spelled, &time, NULL) && !strncmp(time_to_text(time, spelled), text, (size_t)length))
            return time / HOUR + (upper && length == DATE_LENGTH ? DAY / HOUR : 0);
    }
    return upper ? INT64_MAX : 0;
}

static bool start(struct history_scan *scan, sqlite3_value *const *terms, struct error *error)
{
    struct point_scan *own = (struct point_scan *)scan;
    struct query query = history_query(scan->series.store, "hours", scan->host,
                                       hour_bound(terms[TERM_AT] ?: terms[TERM_SINCE], false),
                                       hour_bound(terms[TERM_AT] ?: terms[TERM_UNTIL], true));
    own->batches.count = own->next_batch = 0;
    for (struct point_batch *last = NULL; query_next(&query);) {
        const char *host = column_text(&query, 0);
        int64_t hour = column_integer(&query, 1);
        bool same_host = last && text_equal(last->host, host);
        if (!same_host || hour >= last->first_hour + BATCH_HOURS) {
            host = same_host ? last->host : arena_copy(&scan->arena, host);
            last = vector_add(&own->batches);
            *last = (struct point_batch){host, hour};
        }
        last->last_hour = hour;
    }
    return query_finish(&query, error) && refill(scan, error);
}

static void give_column(const struct scan_row *row, int column, sqlite3_context *result)
{
    const struct moment *moment = &row->point.moment;
    char text[TIME_TEXT_SIZE];
    if (column == TIME)
        result_text(result, time_to_text(moment->time / SECOND * SECOND, text));
    else if (column == BOOT_ID)
        result_text(result, moment->boot);
    else if (column == UNIX_TIME)
        sqlite3_result_double(result, (double)moment->time / SECOND);
    else if (column == MONOTONIC && moment->monotonic != NO_MONOTONIC)
        sqlite3_result_double(result, (double)moment->monotonic / SECOND);
    else if (column == VALUE)
        sqlite3_result_double(result, row->point.value);
    else if (column == RATE)
        result_rate(result, row->point.rate);
}

static void release(struct history_scan *scan)
{
    struct point_scan *own = (struct point_scan *)scan;
    vector_release(&own->batches);
    history_release(&own->history);
}

const struct table_kind SAMPLE_POINTS = {
    .name = "sample_points",
    .scan_size = sizeof(struct point_scan),
    .cost = 1e12,
    .term_of = term_of,
    .start = start,
    .refill = refill,
    .give_column = give_column,
    .release = release,
};
