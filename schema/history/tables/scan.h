/* What the virtual tables share. A scan holds a batch of unpacked rows at a time, and keeps no statement
 * open. Each table is a `struct table_kind` that says how its rows are found and what their columns are. */
#pragma once

#include "schema/history/around.h"

/* Every table begins with these columns. */
enum { COLUMN_HOST, COLUMN_METRIC, FIRST_OWN_COLUMN };
/* A term is a condition of the query whose value is handed to the scan. Every table has these two. */
enum { TERM_HOST, TERM_METRIC, FIRST_OWN_TERM, MOST_TERMS = 8, NO_TERM = -1 };

/* One series at one time. */
struct scan_row {
    const struct series *series;
    int64_t time;
    union {
        struct {
            struct moment moment;
            double value, rate;
        } point;                      /* of sample_points */
        struct comparison comparison; /* of rates_before */
    };
};

struct history_scan {
    sqlite3_vtab_cursor base;
    struct series_table series;
    struct arena arena; /* emptied at each start */
    const char *host;   /* that the query asks for, or NULL; then that of `rows` */
    text_list only;     /* the metric that the query asks for, if any */
    VECTOR(struct scan_row) rows;
    size_t at;
};

struct table_kind {
    const char *name; /* of the table, and of its columns in tables.sql */
    size_t scan_size; /* of a struct that begins with a struct history_scan */
    double cost;      /* of reading it with no terms, in rows */
    int needed_terms; /* a bit for each without which it cannot be read */
    bool owns_terms;  /* its own terms are arguments, which SQLite need not check */
    /* Which of its own terms a condition is, or NO_TERM. */
    int (*term_of)(int column, int operation);
    /* Begins a scan. `terms` has NULL for those that the query lacks. */
    bool (*start)(struct history_scan *scan, sqlite3_value *const *terms, struct error *error);
    /* Fills the empty `rows`, and leaves them empty only at the end. NULL if `start` gives them all. */
    bool (*refill)(struct history_scan *scan, struct error *error);
    void (*give_column)(const struct scan_row *row, int column, sqlite3_context *result);
    /* Of what the struct adds to a struct history_scan. May be NULL. */
    void (*release)(struct history_scan *scan);
};

extern const struct table_kind SAMPLE_POINTS, RATES_BEFORE;

/* The metrics that the query asks for, as struct history_request takes them. */
static inline const text_list *scan_metrics(const struct history_scan *scan)
{
    return scan->only.count ? &scan->only : NULL;
}

/* Each gives NULL for NULL or NAN. A rate is cut to the digits that are not noise. */
void result_text(sqlite3_context *result, const char *text);
void result_rate(sqlite3_context *result, double rate);
