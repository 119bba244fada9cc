#include "cli/population/tables.h"

#include "base/text.h"
#include "cli/output/table.h"
#include "cli/output/terminal.h"
#include "epidemiology/hosts/summary.h"
#include "epidemiology/words.h"

#include <ctype.h>
#include <math.h>

// clang-format off
#define COST_COLUMN {"COST", "cost", .optional = true}
// clang-format on

/* The first factor that says more than which program it is, or else the pattern. */
static const char *cause_cell(struct arena *arena, const json_t *row, UNUSED const char *key)
{
    enum { LONGEST_VALUE = 24 };
    struct cohort_summary cohort = cohort_from_json(arena, row);
    const struct factor_summary *factor = cohort.factors.items;
    if (!cohort.factors.count || cohort.pattern == PATTERN_HARDWARE ||
        (cohort.pattern != PATTERN_FACTOR && !factor->explains_onset))
        return json_member_text(row, "pattern");
    if (factor->title)
        return arena_copy_span(arena, factor->title, strcspn(factor->title, ","));
    const char *value = factor->value ?: "";
    size_t columns = LONGEST_VALUE;
    int length = (int)text_fitting(value, &columns);
    return arena_format(arena, "%s=%.*s%s", factor->dimension, length, value, value[length] ? "..." : "");
}

struct row_printer *cohort_printer(const char *key, enum row_format format)
{
    static const struct output_column OF_CLUSTERS[] = {
        COST_COLUMN,
        {"ID", "id"},
        {"STATE", "state"},
        {"CRASHES", "crashes"},
        {"HOSTS", "hosts"},
        {"ONSET", "onset", date_cell},
        {"GOES WITH", "goes_with", cause_cell},
        {"SIGNATURE", "signature"},
        {0},
    };
    static const struct output_column OF_LABELS[] = {
        COST_COLUMN,
        {"LABEL", "label"},
        {"CRASHES", "crashes"},
        {"HOSTS", "hosts"},
        {"ONSET", "onset", date_cell},
        {"GOES WITH", "goes_with", cause_cell},
        {0},
    };
    return row_printer_new(text_equal(key, "id") ? OF_CLUSTERS : OF_LABELS, format);
}

/* "4 return-to-null, 2 null-deref" */
static const char *counts_cell(struct arena *arena, const json_t *row, const char *key)
{
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    GUARD(json_decref) json_t *left = json_copy(json_object_get(row, key));
    while (json_object_size(left)) {
        const char *commonest = NULL;
        FOR_EACH_KEY (name, count, left)
            if (!commonest || json_number_value(count) > member_number(left, commonest))
                commonest = name;
        buffer_add_item(&text, ", ", "%.0f %s", member_number(left, commonest), commonest);
        json_object_del(left, commonest);
    }
    return arena_copy(arena, text.data);
}

struct row_printer *slice_printer(const char *key, enum row_format format)
{
    GUARD(free) char *heading = must_copy(key);
    for (char *at = heading; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    const struct output_column columns[] = {
        COST_COLUMN,
        {heading, key},
        {"CRASHES", "crashes"},
        {"SHARE", "share", percent_cell},
        text_equal(key, "host") ? (struct output_column){"VERDICT", "verdict"}
                                : (struct output_column){"HOSTS", "hosts"},
        {"CLUSTERS", "clusters"},
        {"LAST SEEN", "last_seen", date_cell},
        {"LABELS", "labels", counts_cell},
        {0},
    };
    return row_printer_new(columns, format);
}

static const char *alive_cell(UNUSED struct arena *arena, const json_t *host, const char *key)
{
    if (json_is_false(json_object_get(host, key)))
        return "no";
    return json_is_true(json_object_get(host, "listed")) ? "yes" : NULL;
}

static const char *first_reason_cell(UNUSED struct arena *arena, const json_t *host, const char *key)
{
    return verdict_in_json(host) == VERDICT_OK
               ? json_string_value(json_array_get(json_object_get(host, key), 0))
               : "see below";
}

static const char *all_reasons_cell(struct arena *arena, const json_t *host, const char *key)
{
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    FOR_EACH_ITEM (reason, json_object_get(host, key))
        add_sentence(&text, "%s", json_string_value(reason));
    return arena_copy(arena, text.data);
}

struct row_printer *host_printer(enum row_format format)
{
    const struct output_column columns[] = {
        {"HOST", "host"},
        {"VERDICT", "verdict"},
        {"ALIVE", "alive", alive_cell},
        {"CPU", "cpu"},
        {"SINCE", "since", date_cell},
        {"CRASHES", "crashes"},
        {"RARE SITES", "rare_sites"},
        {"WHY", "reasons", format == ROWS_AS_TABLE ? first_reason_cell : all_reasons_cell},
        {0},
    };
    return row_printer_new(columns, format);
}

void print_share_table(const json_t *shares)
{
    static const struct output_column COLUMNS[] = {
        {"PROGRAM", "program"},
        {"CRASHES", "crashes"},
        {"OF CRASHES", "crash_share", percent_cell},
        {"OF CYCLES", "cycle_share", percent_cell},
        {"SYMBOL", "symbol"},
        {0},
    };
    print_rows(COLUMNS, shares, ROWS_AS_TABLE);
}

static struct phrase ratio_text(double ratio)
{
    return isfinite(ratio) ? rounded(ratio) : (struct phrase){"infinite"};
}

void print_factor_table(const struct cohort_summary *cohort)
{
    static const char *const HEADINGS[] = {"FACTOR", "CRASHES", "HOSTS",        "RISK RATIO", "95% INTERVAL",
                                           "Q",      "AGAINST", "TRAVELS WITH", NULL};
    GUARD(table_free) struct terminal_table *table = table_new(HEADINGS);
    GUARD(arena_release) struct arena arena = {0};
    FOR_EACH (factor, &cohort->factors) {
        struct interval ends = factor->ratio.interval;
        table_text(table, arena_format(&arena, "%s=%s", factor->dimension, factor->value));
        table_text(table, arena_format(&arena, "%ld", factor->crashes));
        table_text(table, arena_format(&arena, "%ld", factor->hosts));
        table_text(table, ratio_text(factor->ratio.estimate).text);
        table_text(table,
                   arena_format(&arena, "%s to %s", ratio_text(ends.low).text, ratio_text(ends.high).text));
        table_text(table, arena_format(&arena, "%.1g", factor->q));
        table_text(table, BASELINE_NAMES[factor->baseline]);
        table_text(table, factor->travels_with);
    }
    table_print(table);
}
