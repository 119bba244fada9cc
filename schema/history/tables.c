/* Both tables are one module. A cursor unpacks one batch of rows at a time, and keeps no statement open. */
#include "schema/history/tables.h"

#include "base/text.h"
#include "schema/history/around.h"

#include <math.h>

enum column {
    HOST,
    METRIC,
    TIME,
    TEXT,
    FIRST_NUMBER,
    COLUMN_OF_RATE = FIRST_NUMBER + 3,
    COLUMN_OF_CORE_SIZE
};
/* What a query may fix, in the order in which the values are passed. */
enum term { TERM_HOST, TERM_METRIC, TERM_SINCE, TERM_UNTIL, TERM_TIME_FROM, TERM_CORE_SIZE, TERMS };
enum { NUMBERS = 5, RATE_DIGITS = 8, BATCH_HOURS = 3, DATE_LENGTH = 10, HOUR_LENGTH = 13 };

static const char SAMPLES[] =
    "CREATE TABLE x (host TEXT, metric TEXT, time TEXT, boot_id TEXT, unix_time REAL, "
    "monotonic REAL, value REAL, rate REAL)";
static const char RATES[] =
    "CREATE TABLE x (host TEXT, metric TEXT, time INTEGER, time_from TEXT, rate REAL, "
    "usual REAL, usual_high REAL, percentile REAL, core_size INTEGER)";

struct table {
    sqlite3_vtab base;
    struct store *store;
    bool of_crash;
};

struct row {
    const char *metric, *text;
    int64_t time;
    double numbers[NUMBERS];
};

struct batch {
    const char *host;
    int64_t first_hour, last_hour;
};

struct scan {
    sqlite3_vtab_cursor base;
    struct series_table series;
    struct arena arena;
    text_list only;
    VECTOR(struct batch) batches;
    size_t next_batch, at;
    const char *host;
    struct history history;
    VECTOR(struct row) rows;
};

static const struct table *table_of(const struct scan *scan)
{
    return (const struct table *)scan->base.pVtab;
}

static int connect_table(sqlite3 *db, void *store, int count, const char *const *words, sqlite3_vtab **result,
                         char **message)
{
    (void)count, (void)message;
    bool of_crash = text_equal(words[0], "rates_before");
    int status = sqlite3_declare_vtab(db, of_crash ? RATES : SAMPLES);
    if (status != SQLITE_OK)
        return status;
    sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
    struct table *table = NEW(struct table);
    *table = (struct table){.store = store, .of_crash = of_crash};
    *result = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

/* TERMS if the constraint is of no use. */
static enum term term_of(const struct table *table, int column, int operation)
{
    bool equal = operation == SQLITE_INDEX_CONSTRAINT_EQ;
    if (equal && (column == HOST || column == METRIC))
        return column == HOST ? TERM_HOST : TERM_METRIC;
    if (table->of_crash && (equal || operation == SQLITE_INDEX_CONSTRAINT_IS))
        return column == TIME                  ? TERM_SINCE
               : column == TEXT                ? TERM_TIME_FROM
               : column == COLUMN_OF_CORE_SIZE ? TERM_CORE_SIZE
                                               : TERMS;
    if (table->of_crash || column != TIME)
        return TERMS;
    if (equal || operation == SQLITE_INDEX_CONSTRAINT_GT || operation == SQLITE_INDEX_CONSTRAINT_GE)
        return TERM_SINCE;
    return operation == SQLITE_INDEX_CONSTRAINT_LT || operation == SQLITE_INDEX_CONSTRAINT_LE ? TERM_UNTIL
                                                                                              : TERMS;
}

static int plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    const struct table *table = (const struct table *)base;
    int given = 0;
    info->estimatedCost = table->of_crash ? 1e6 : 1e12;
    for (enum term term = 0; term < TERMS; term++)
        for (int i = 0; i < info->nConstraint && !(info->idxNum >> term & 1); i++) {
            const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
            if (!constraint->usable || term_of(table, constraint->iColumn, constraint->op) != term ||
                sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY"))
                continue;
            info->idxNum |= 1 << term;
            info->aConstraintUsage[i].argvIndex = ++given;
            info->aConstraintUsage[i].omit = table->of_crash && term > TERM_METRIC;
            info->estimatedCost /= term == TERM_HOST ? 1000 : 4;
        }
    int needed = table->of_crash ? 1 << TERM_HOST | 1 << TERM_SINCE : 0;
    return (info->idxNum & needed) == needed ? SQLITE_OK : SQLITE_CONSTRAINT;
}

static int open_scan(sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
    struct scan *scan = NEW(struct scan);
    scan->series.store = ((struct table *)table)->store;
    *result = &scan->base;
    return SQLITE_OK;
}

static int close_scan(sqlite3_vtab_cursor *cursor)
{
    struct scan *scan = (struct scan *)cursor;
    series_table_release(&scan->series);
    arena_release(&scan->arena);
    history_release(&scan->history);
    vector_release(&scan->only);
    vector_release(&scan->batches);
    vector_release(&scan->rows);
    free(scan);
    return SQLITE_OK;
}

static int status_of(struct scan *scan, bool done, const struct error *error)
{
    if (done)
        return SQLITE_OK;
    if (sqlite3_errcode(store_connection(scan->series.store)) == SQLITE_INTERRUPT)
        return SQLITE_INTERRUPT;
    sqlite3_free(scan->base.pVtab->zErrMsg);
    scan->base.pVtab->zErrMsg = sqlite3_mprintf("%s", error->message);
    return SQLITE_ERROR;
}

static void add_track(struct scan *scan, const struct track *track, int64_t since, int64_t until)
{
    GUARD(vector_release) rate_list rates = {0};
    rates_of(&scan->history, track, &rates);
    for (size_t i = 0; i < rates.count; i++) {
        const struct point *point = &track->points.items[i];
        const struct moment *moment = &scan->history.moments.items[point->moment];
        if (moment->time >= since && moment->time < until)
            *vector_add(&scan->rows) =
                (struct row){track->series->name,
                             moment->boot,
                             moment->time,
                             {(double)moment->time / SECOND,
                              moment->monotonic == NO_MONOTONIC ? NAN : (double)moment->monotonic / SECOND,
                              point->value, track->series->cumulative ? rates.items[i].level : NAN}};
    }
}

/* Unpacks batches until there is a row. A rate depends on the samples on both sides. */
static bool fill(struct scan *scan, struct error *error)
{
    while (scan->at == scan->rows.count && scan->next_batch < scan->batches.count) {
        const struct batch *batch = &scan->batches.items[scan->next_batch++];
        int64_t since = batch->first_hour * HOUR, until = (batch->last_hour + 1) * HOUR;
        struct history_request request = {batch->host, since - LONGEST_INTERVAL, until + HOUR, false,
                                          scan->only.count ? &scan->only : NULL};
        scan->host = batch->host;
        scan->at = scan->rows.count = 0;
        history_release(&scan->history);
        if (!history_load(&scan->series, &request, &scan->history, error))
            return false;
        FOR_EACH (track, &scan->history.tracks)
            add_track(scan, *track, since, until);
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

static bool list_batches(struct scan *scan, sqlite3_value *const *terms, struct error *error)
{
    struct query query = history_query(scan->series.store, "hours");
    bind_text(&query, scan->host);
    bind_integer(&query, hour_bound(terms[TERM_SINCE], false));
    bind_integer(&query, hour_bound(terms[TERM_UNTIL], true));
    for (struct batch *last = NULL; query_next(&query);) {
        int64_t hour = column_integer(&query, 1);
        const char *host = last && text_equal(last->host, column_text(&query, 0)) ? last->host : NULL;
        if (!host || hour >= last->first_hour + BATCH_HOURS)
            *(last = vector_add(&scan->batches)) =
                (struct batch){host ? host : arena_copy(&scan->arena, column_text(&query, 0)), hour};
        last->last_hour = hour;
    }
    return query_finish(&query, error) && fill(scan, error);
}

static bool compare_crash(struct scan *scan, sqlite3_value *const *terms, struct error *error)
{
    int64_t time = sqlite3_value_int64(terms[TERM_SINCE]);
    if (time <= 0 || time > INT64_MAX / 2)
        return true;
    if (terms[TERM_TIME_FROM] && terms[TERM_CORE_SIZE])
        time = time_of_fault(time, (const char *)sqlite3_value_text(terms[TERM_TIME_FROM]),
                             sqlite3_value_int64(terms[TERM_CORE_SIZE]));
    GUARD(surroundings_release) struct surroundings around = {time, .brief = true};
    if (!surroundings_load(&scan->series, scan->host, scan->only.count ? &scan->only : NULL, &around, error))
        return false;
    FOR_EACH (track, &around.near.tracks) {
        struct comparison found = surroundings_compare(&around, *track);
        if (!isnan(found.before))
            *vector_add(&scan->rows) =
                (struct row){(*track)->series->name,
                             NULL,
                             time,
                             {found.before, found.usual, found.high, found.percentile}};
    }
    return true;
}

static int start_scan(sqlite3_vtab_cursor *cursor, int given, const char *unused, int count,
                      sqlite3_value **values)
{
    (void)unused, (void)count;
    struct scan *scan = (struct scan *)cursor;
    sqlite3_value *terms[TERMS];
    const char *texts[TERM_METRIC + 1] = {0};
    arena_release(&scan->arena);
    scan->only.count = scan->batches.count = scan->rows.count = scan->next_batch = scan->at = 0;
    for (enum term term = 0; term < TERMS; term++)
        terms[term] = given >> term & 1 ? *values++ : NULL;
    for (enum term term = 0; term <= TERM_METRIC; term++)
        if (terms[term] &&
            !(texts[term] = arena_copy(&scan->arena, (const char *)sqlite3_value_text(terms[term]))))
            return SQLITE_OK;
    scan->host = texts[TERM_HOST];
    if (texts[TERM_METRIC])
        *vector_add(&scan->only) = texts[TERM_METRIC];
    struct error error;
    return status_of(scan, (table_of(scan)->of_crash ? compare_crash : list_batches)(scan, terms, &error),
                     &error);
}

static int step_scan(sqlite3_vtab_cursor *cursor)
{
    struct scan *scan = (struct scan *)cursor;
    struct error error;
    scan->at++;
    return status_of(scan, fill(scan, &error), &error);
}

static int is_done(sqlite3_vtab_cursor *cursor)
{
    return ((struct scan *)cursor)->at == ((struct scan *)cursor)->rows.count;
}

/* The difference of two large totals has noise in its last digits. */
static double without_noise(double value)
{
    double scale = pow(10, RATE_DIGITS - ceil(log10(fabs(value))));
    return scale >= 1 && scale <= 1e22 ? round(value * scale) / scale : value;
}

static int give_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column)
{
    const struct scan *scan = (const struct scan *)cursor;
    const struct row *row = &scan->rows.items[scan->at];
    char time[TIME_TEXT_SIZE];
    double number = column >= FIRST_NUMBER ? row->numbers[column - FIRST_NUMBER] : 0;
    bool is_rate = table_of(scan)->of_crash || column == COLUMN_OF_RATE;
    if (column >= FIRST_NUMBER)
        sqlite3_result_double(result, is_rate ? without_noise(number) : number); /* NaN becomes NULL */
    else
        sqlite3_result_text(result,
                            column == HOST     ? scan->host
                            : column == METRIC ? row->metric
                            : column == TEXT   ? row->text
                                               : time_to_text(row->time / SECOND * SECOND, time),
                            -1, SQLITE_TRANSIENT); // NOLINT(performance-no-int-to-ptr)
    return SQLITE_OK;
}

/* SQLite tells by it whether both sides of an OR found one row, so it must be the same in every scan. */
static int give_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *number)
{
    const struct scan *scan = (const struct scan *)cursor;
    const struct row *row = &scan->rows.items[scan->at];
    uint64_t key[] = {hash_bytes(scan->host, strlen(scan->host)),
                      hash_bytes(row->metric, strlen(row->metric)), (uint64_t)row->time};
    *number = (sqlite3_int64)(hash_bytes(key, sizeof key) >> 1);
    return SQLITE_OK;
}

bool history_tables_register(struct store *store, struct error *error)
{
    static const sqlite3_module MODULE = {.xConnect = connect_table,
                                          .xBestIndex = plan,
                                          .xDisconnect = disconnect_table,
                                          .xOpen = open_scan,
                                          .xClose = close_scan,
                                          .xFilter = start_scan,
                                          .xNext = step_scan,
                                          .xEof = is_done,
                                          .xColumn = give_column,
                                          .xRowid = give_rowid};
    sqlite3 *db = store_connection(store);
    return (sqlite3_create_module(db, "sample_points", &MODULE, store) == SQLITE_OK &&
            sqlite3_create_module(db, "rates_before", &MODULE, store) == SQLITE_OK) ||
           store_failure(store, error);
}
