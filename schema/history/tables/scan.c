/* SQLite's side of the virtual tables. */
#include "schema/history/tables/scan.h"

#include "base/text.h"
#include "schema/history/tables.h"

#include <math.h>

enum { RATE_DIGITS = 8 };

static const struct table_kind *const KINDS[] = {&SAMPLE_POINTS, &RATES_BEFORE};

struct history_table {
    sqlite3_vtab base;
    struct store *store;
    const struct table_kind *kind;
};

static const struct table_kind *kind_of(const sqlite3_vtab *table)
{
    return ((const struct history_table *)table)->kind;
}

static const struct table_kind *kind_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (text_equal(KINDS[i]->name, name))
            return KINDS[i];
    return NULL;
}

static int connect_table(sqlite3 *db, void *store, UNUSED int count, const char *const *words,
                         sqlite3_vtab **result, UNUSED char **message)
{
    const struct table_kind *kind = kind_named(words[0]);
    if (!kind)
        return SQLITE_ERROR;
    GUARD(free) char *section = must_format("history/tables/tables.sql:%s", kind->name);
    GUARD(free) char *columns = sql_named(schema_assets, section);
    int status = sqlite3_declare_vtab(db, columns);
    if (status != SQLITE_OK)
        return status;
    sqlite3_vtab_config(db, SQLITE_VTAB_INNOCUOUS);
    struct history_table *table = NEW(struct history_table);
    *table = (struct history_table){.store = store, .kind = kind};
    *result = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int term_of(const struct table_kind *kind, sqlite3_index_info *info, int index)
{
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[index];
    if (!constraint->usable || sqlite3_stricmp(sqlite3_vtab_collation(info, index), "BINARY"))
        return NO_TERM;
    if (constraint->iColumn >= FIRST_OWN_COLUMN)
        return kind->term_of(constraint->iColumn, constraint->op);
    if (constraint->iColumn < 0 || constraint->op != SQLITE_INDEX_CONSTRAINT_EQ)
        return NO_TERM;
    return constraint->iColumn == COLUMN_HOST ? TERM_HOST : TERM_METRIC;
}

/* `idxNum` gets a bit for each term that the query has, and their values are passed in that order. */
static int plan(sqlite3_vtab *table, sqlite3_index_info *info)
{
    const struct table_kind *kind = kind_of(table);
    int given = 0;
    info->estimatedCost = kind->cost;
    for (int term = 0; term < MOST_TERMS; term++) {
        int index = 0;
        while (index < info->nConstraint && term_of(kind, info, index) != term)
            index++;
        if (index == info->nConstraint)
            continue;
        info->idxNum |= 1 << term;
        info->aConstraintUsage[index].argvIndex = ++given;
        info->aConstraintUsage[index].omit = kind->owns_terms && term >= FIRST_OWN_TERM;
        info->estimatedCost /= term == TERM_HOST ? 1000 : 4;
    }
    /* By default SQLite expects 25 rows, and so would unpack every sample before it joined any crash. */
    info->estimatedRows = (sqlite3_int64)info->estimatedCost + 1;
    return (info->idxNum & kind->needed_terms) == kind->needed_terms ? SQLITE_OK : SQLITE_CONSTRAINT;
}

static int open_scan(sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
    struct history_scan *scan = must_allocate(1, kind_of(table)->scan_size);
    scan->series.store = ((struct history_table *)table)->store;
    *result = &scan->base;
    return SQLITE_OK;
}

static int close_scan(sqlite3_vtab_cursor *cursor)
{
    struct history_scan *scan = (struct history_scan *)cursor;
    if (kind_of(cursor->pVtab)->release)
        kind_of(cursor->pVtab)->release(scan);
    series_table_release(&scan->series);
    arena_release(&scan->arena);
    vector_release(&scan->only);
    vector_release(&scan->rows);
    free(scan);
    return SQLITE_OK;
}

static int scan_failure(struct history_scan *scan, const struct error *error)
{
    if (sqlite3_errcode(store_connection(scan->series.store)) == SQLITE_INTERRUPT)
        return SQLITE_INTERRUPT;
    sqlite3_free(scan->base.pVtab->zErrMsg);
    scan->base.pVtab->zErrMsg = sqlite3_mprintf("%s", error->message);
    return SQLITE_ERROR;
}

static const char *text_of(struct history_scan *scan, sqlite3_value *term)
{
    return term ? arena_copy(&scan->arena, (const char *)sqlite3_value_text(term)) : NULL;
}

static int start_scan(sqlite3_vtab_cursor *cursor, int given, UNUSED const char *name, UNUSED int count,
                      sqlite3_value **values)
{
    struct history_scan *scan = (struct history_scan *)cursor;
    sqlite3_value *terms[MOST_TERMS];
    for (int term = 0; term < MOST_TERMS; term++)
        terms[term] = given >> term & 1 ? *values++ : NULL;
    arena_release(&scan->arena);
    scan->only.count = scan->rows.count = scan->at = 0;
    scan->host = text_of(scan, terms[TERM_HOST]);
    const char *metric = text_of(scan, terms[TERM_METRIC]);
    if ((terms[TERM_HOST] && !scan->host) || (terms[TERM_METRIC] && !metric))
        return SQLITE_OK; /* nothing equals NULL */
    if (metric)
        *vector_add(&scan->only) = metric;
    struct error error;
    return kind_of(cursor->pVtab)->start(scan, terms, &error) ? SQLITE_OK : scan_failure(scan, &error);
}

static int step_scan(sqlite3_vtab_cursor *cursor)
{
    struct history_scan *scan = (struct history_scan *)cursor;
    const struct table_kind *kind = kind_of(cursor->pVtab);
    if (++scan->at < scan->rows.count)
        return SQLITE_OK;
    scan->rows.count = scan->at = 0;
    struct error error;
    return !kind->refill || kind->refill(scan, &error) ? SQLITE_OK : scan_failure(scan, &error);
}

static int is_done(sqlite3_vtab_cursor *cursor)
{
    return !((struct history_scan *)cursor)->rows.count;
}

void result_text(sqlite3_context *result, const char *text)
{
    sqlite3_result_text(result, text, -1, SQLITE_TRANSIENT); // NOLINT(performance-no-int-to-ptr)
}

/* The difference of two large totals has noise in its last digits. */
void result_rate(sqlite3_context *result, double rate)
{
    double scale = pow(10, RATE_DIGITS - ceil(log10(fabs(rate))));
    sqlite3_result_double(result, scale >= 1 && scale <= 1e22 ? round(rate * scale) / scale : rate);
}

static int give_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column)
{
    const struct history_scan *scan = (const struct history_scan *)cursor;
    const struct scan_row *row = &scan->rows.items[scan->at];
    if (column >= FIRST_OWN_COLUMN)
        kind_of(cursor->pVtab)->give_column(row, column, result);
    else
        result_text(result, column == COLUMN_HOST ? scan->host : row->series->name);
    return SQLITE_OK;
}

/* SQLite tells by it whether both sides of an OR found one row, so it must be the same in every scan. */
static int give_rowid(sqlite3_vtab_cursor *cursor, sqlite3_int64 *number)
{
    const struct history_scan *scan = (const struct history_scan *)cursor;
    const struct scan_row *row = &scan->rows.items[scan->at];
    uint64_t key[] = {hash_bytes(scan->host, strlen(scan->host)), (uint64_t)row->series->number,
                      (uint64_t)row->time};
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
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (sqlite3_create_module(store_connection(store), KINDS[i]->name, &MODULE, store) != SQLITE_OK)
            return store_failure(store, error);
    return true;
}
