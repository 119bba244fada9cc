#include "cli/population/print.h"

#include "base/text.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "rules/epidemiology/words.h"

#include <ctype.h>

#define HEADINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
enum { FIELD_COLUMN = 14 };

static void cell_of(struct table *table, const json_t *row, const char *key)
{
    const json_t *value = json_object_get(row, key);
    if (json_is_number(value))
        table_format(table, json_is_integer(value) ? "%.0f" : "%.2f", json_number_value(value));
    else
        table_text(table, json_string_value(value));
}

static void date_cell(struct table *table, const json_t *row, const char *key)
{
    table_format(table, "%.10s", member_text(row, key) ? member_text(row, key) : "-");
}

static void percent_cell(struct table *table, const json_t *row, const char *key)
{
    if (json_is_number(json_object_get(row, key)))
        table_format(table, "%.1f%%", 100 * member_number(row, key));
    else
        table_text(table, NULL);
}

/* The first factor that says more than which program it is, or else the pattern. */
static void cause_cell(struct table *table, const json_t *cohort)
{
    const json_t *factor = json_array_get(json_object_get(cohort, "factors"), 0);
    const char *pattern = member_text(cohort, "pattern");
    if (text_equal(pattern, "factor") && member_text(factor, "title"))
        table_format(table, "%.*s", (int)strcspn(member_text(factor, "title"), ","),
                     member_text(factor, "title"));
    else if (!text_equal(pattern, "hardware") &&
             (text_equal(pattern, "factor") || json_is_true(json_object_get(factor, "explains_onset"))))
        table_format(table, "%s=%.24s", member_text(factor, "dimension"), member_text(factor, "value"));
    else
        table_text(table, pattern);
}

static bool has_cost(const json_t *rows)
{
    return json_object_get(json_array_get(rows, 0), "cost") != NULL;
}

void print_cohort_table(const json_t *cohorts, const char *key)
{
    bool costed = has_cost(cohorts), clusters = text_equal(key, "id");
    const char *const *headings =
        clusters ? HEADINGS("COST", "ID", "STATE", "CRASHES", "HOSTS", "ONSET", "GOES WITH", "SIGNATURE")
                 : HEADINGS("COST", "LABEL", "CRASHES", "HOSTS", "ONSET", "GOES WITH");
    GUARD(table_free) struct table *table = table_new(headings + !costed);
    for (size_t i = 0; i < json_array_size(cohorts); i++) {
        const json_t *cohort = json_array_get(cohorts, i);
        if (costed)
            cell_of(table, cohort, "cost");
        cell_of(table, cohort, key);
        if (clusters)
            cell_of(table, cohort, "state");
        cell_of(table, cohort, "crashes");
        cell_of(table, cohort, "hosts");
        date_cell(table, cohort, "onset");
        cause_cell(table, cohort);
        if (clusters)
            cell_of(table, cohort, "signature");
    }
    table_print(table);
}

static void labels_cell(struct table *table, json_t *counts)
{
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    GUARD(json_decref) json_t *left = json_copy(counts);
    while (json_object_size(left)) {
        const char *label, *commonest = NULL;
        json_t *count;
        json_object_foreach (left, label, count)
            if (!commonest || json_number_value(count) > member_number(left, commonest))
                commonest = label;
        buffer_printf(&text, "%s%.0f %s", text.size ? ", " : "", member_number(left, commonest), commonest);
        json_object_del(left, commonest);
    }
    table_text(table, buffer_text(&text));
}

void print_slice_table(const json_t *slices, const char *key)
{
    GUARD(free) char *heading = must_copy(key);
    for (char *at = heading; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    bool costed = has_cost(slices), hosts = text_equal(key, "host");
    GUARD(table_free)
    struct table *table = table_new(HEADINGS("COST", heading, "CRASHES", "SHARE", hosts ? "VERDICT" : "HOSTS",
                                             "CLUSTERS", "LAST", "LABELS") +
                                    !costed);
    for (size_t i = 0; i < json_array_size(slices); i++) {
        const json_t *slice = json_array_get(slices, i);
        if (costed)
            cell_of(table, slice, "cost");
        cell_of(table, slice, key);
        cell_of(table, slice, "crashes");
        percent_cell(table, slice, "share");
        cell_of(table, slice, hosts ? "verdict" : "hosts");
        cell_of(table, slice, "clusters");
        date_cell(table, slice, "last_seen");
        labels_cell(table, json_object_get(slice, "labels"));
    }
    table_print(table);
}

void print_host_table(const json_t *hosts)
{
    GUARD(table_free)
    struct table *table =
        table_new(HEADINGS("HOST", "VERDICT", "ALIVE", "CPU", "SINCE", "CRASHES", "RARE SITES", "WHY"));
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *host = json_array_get(hosts, i);
        cell_of(table, host, "host");
        cell_of(table, host, "verdict");
        table_text(table, json_is_false(json_object_get(host, "alive"))   ? "no"
                          : json_is_true(json_object_get(host, "listed")) ? "yes"
                                                                          : NULL);
        cell_of(table, host, "cpu");
        date_cell(table, host, "since");
        cell_of(table, host, "crashes");
        cell_of(table, host, "rare_sites");
        bool explained_below = !text_equal(member_text(host, "verdict"), "ok");
        table_text(table, explained_below
                              ? "see below"
                              : json_string_value(json_array_get(json_object_get(host, "reasons"), 0)));
    }
    table_print(table);
}

void print_share_table(const json_t *shares)
{
    GUARD(table_free)
    struct table *table = table_new(HEADINGS("PROGRAM", "CRASHES", "OF CRASHES", "OF CYCLES", "SYMBOL"));
    for (size_t i = 0; i < json_array_size(shares); i++) {
        const json_t *share = json_array_get(shares, i);
        cell_of(table, share, "program");
        cell_of(table, share, "crashes");
        percent_cell(table, share, "crash_share");
        percent_cell(table, share, "cycle_share");
        cell_of(table, share, "symbol");
    }
    table_print(table);
}

static struct phrase ratio_text(const json_t *value)
{
    return json_is_number(value) ? rounded(json_number_value(value)) : (struct phrase){"infinite"};
}

static void print_factors(const json_t *factors)
{
    GUARD(table_free)
    struct table *table = table_new(
        HEADINGS("FACTOR", "CRASHES", "HOSTS", "RISK RATIO", "95% INTERVAL", "Q", "AGAINST", "TRAVELS WITH"));
    for (size_t i = 0; i < json_array_size(factors); i++) {
        const json_t *factor = json_array_get(factors, i), *interval = json_object_get(factor, "interval");
        table_format(table, "%s=%s", member_text(factor, "dimension"), member_text(factor, "value"));
        cell_of(table, factor, "crashes");
        cell_of(table, factor, "hosts");
        table_text(table, ratio_text(json_object_get(factor, "risk_ratio")).text);
        table_format(table, "%s to %s", ratio_text(json_array_get(interval, 0)).text,
                     ratio_text(json_array_get(interval, 1)).text);
        table_format(table, "%.1g", member_number(factor, "q"));
        cell_of(table, factor, "baseline");
        cell_of(table, factor, "travels_with");
    }
    table_print(table);
}

static void print_field(const char *name, const char *text)
{
    if (!text)
        return;
    printf("  %-*s", FIELD_COLUMN - 2, name);
    print_wrapped(stdout, text, FIELD_COLUMN, FIELD_COLUMN);
}

void print_cohort(const json_t *cohort)
{
    print_field("finding", member_text(cohort, "finding"));
    print_field("take note", member_text(cohort, "split"));
    print_field("state", member_text(cohort, "state"));
    print_field("note", member_text(cohort, "note"));
    print_field("ticket", member_text(cohort, "ticket"));
    print_field("first seen", member_text(cohort, "first_seen"));
    print_field("last seen", member_text(cohort, "last_seen"));
    print_field("onset", member_text(cohort, "onset"));
    print_field("baseline", member_text(cohort, "baseline"));
    if (json_is_number(json_object_get(cohort, "cost")))
        printf("  %-*s%.2f\n", FIELD_COLUMN - 2, "cost", member_number(cohort, "cost"));
    const json_t *factors = json_object_get(cohort, "factors");
    if (json_array_size(factors)) {
        putchar('\n');
        print_factors(factors);
    }
}

void print_host(const json_t *host)
{
    set_style(stdout, text_equal(member_text(host, "verdict"), "suspect") ? STYLE_ALERT : STYLE_BOLD);
    print_safe(stdout, "%s: %s\n", member_text(host, "host"), member_text(host, "verdict"));
    set_style(stdout, STYLE_PLAIN);
    print_field("runs on", member_text(host, "physical_host"));
    print_field("cpu model", member_text(host, "cpu_model"));
    print_field("from", member_text(host, "from"));
    print_field("until", member_text(host, "until"));
    const json_t *reasons = json_object_get(host, "reasons");
    for (size_t i = 0; i < json_array_size(reasons); i++)
        print_field(i ? "" : "why", json_string_value(json_array_get(reasons, i)));
    GUARD(buffer_release) struct buffer peers = {.limit = MIB};
    const json_t *names = json_object_get(host, "peers");
    for (size_t i = 0; i < json_array_size(names); i++)
        add_sentence(&peers, "%s", json_string_value(json_array_get(names, i)));
    print_field("with", peers.size ? buffer_text(&peers) : NULL);
    print_field("next step", member_text(host, "next_step"));
}

void print_heading(const char *heading)
{
    putchar('\n');
    set_style(stdout, STYLE_BOLD);
    print_safe(stdout, "%s\n", heading);
    set_style(stdout, STYLE_PLAIN);
}

void print_findings(const json_t *overview)
{
    const json_t *findings = json_object_get(overview, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++) {
        print_heading(member_text(json_array_get(findings, i), "title"));
        print_wrapped(stdout, member_text(json_array_get(findings, i), "text"), 0, 2);
    }
}

void print_left_out(size_t shown, size_t all)
{
    if (shown < all)
        printf("... and %zu more; --limit 0 prints them all.\n", all - shown);
}
