/* The table under the view `crash_rates`. Given a host and a crash's time, it has a row for each series. */
#include "schema/history/tables/scan.h"

#include <math.h>

/* The first three are arguments, and read as NULL. */
enum { TIME = FIRST_OWN_COLUMN, TIME_FROM, CORE_SIZE, RATE, USUAL, USUAL_HIGH, PERCENTILE };
enum { TERM_TIME = FIRST_OWN_TERM, TERM_TIME_FROM, TERM_CORE_SIZE };

static int term_of(int column, int operation)
{
    bool equal = operation == SQLITE_INDEX_CONSTRAINT_EQ || operation == SQLITE_INDEX_CONSTRAINT_IS;
    return equal && column <= CORE_SIZE ? TERM_TIME + column - TIME : NO_TERM;
}

static bool start(struct history_scan *scan, sqlite3_value *const *terms, struct error *error)
{
    int64_t time = sqlite3_value_int64(terms[TERM_TIME]);
    if (time <= 0 || time > INT64_MAX / 2)
        return true;
    if (terms[TERM_TIME_FROM] && terms[TERM_CORE_SIZE])
        time = time_of_fault(time, (const char *)sqlite3_value_text(terms[TERM_TIME_FROM]),
                             sqlite3_value_int64(terms[TERM_CORE_SIZE]));
    GUARD(surroundings_release) struct surroundings around = {time, .brief = true};
    if (!surroundings_load(&scan->series, scan->host, scan_metrics(scan), &around, error))
        return false;
    FOR_EACH (track, &around.near.tracks) {
        struct comparison found = surroundings_compare(&around, *track);
        if (!isnan(found.before))
            *vector_add(&scan->rows) = (struct scan_row){(*track)->series, time, .comparison = found};
    }
    return true;
}

static void give_column(const struct scan_row *row, int column, sqlite3_context *result)
{
    const struct comparison *found = &row->comparison;
    const double values[] = {found->before, found->usual, found->high, found->percentile};
    if (column >= RATE)
        result_rate(result, values[column - RATE]);
}

const struct table_kind RATES_BEFORE = {
    .name = "rates_before",
    .scan_size = sizeof(struct history_scan),
    .cost = 1e6,
    .needed_terms = 1 << TERM_HOST | 1 << TERM_TIME,
    .owns_terms = true,
    .term_of = term_of,
    .start = start,
    .give_column = give_column,
};
