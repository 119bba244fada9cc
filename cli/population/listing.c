#include "cli/population/listing.h"

#include "base/text.h"
#include "cli/output/terminal.h"
#include "cli/population/print.h"
#include "cli/population/tables.h"
#include "epidemiology/hosts/summary.h"
#include "epidemiology/listing.h"
#include "epidemiology/study/slices.h"
#include "epidemiology/study/study.h"
#include "epidemiology/words.h"
#include "triage/triage.h"

#include <malloc.h>

#define NONE_PASSES "No crash passes that filter."

/* Rows are printed as they come, however many there are, unless they must be ranked by cost. A table has
 * every host that is not "ok", whatever the limit. */
struct rows {
    const struct terminal_listing *listing;
    struct row_printer *printer;
    json_t *costliest; /* so far */
    json_t *explained; /* those of which more is said below the table */
    size_t count, shown;
    struct store *clusters_of; /* if the rows are clusters */
    struct error *error;
    bool failed;
};

static struct rows rows_new(const struct terminal_listing *listing, struct row_printer *printer,
                            struct error *error)
{
    return (struct rows){listing, printer, json_array(), json_array(), .error = error};
}

static void rows_release_guard(struct rows *rows)
{
    row_printer_free(rows->printer);
    json_decref(rows->costliest);
    json_decref(rows->explained);
}

static bool is_flagged(const json_t *row)
{
    return json_object_get(row, "reasons") && verdict_in_json(row) != VERDICT_OK;
}

static void show_row(struct rows *rows, json_t *row)
{
    row_printer_add(rows->printer, row);
    rows->shown++;
    if (rows->listing->format == ROWS_AS_TABLE && (is_flagged(row) || json_member_text(row, "split")))
        json_array_append(rows->explained, row);
}

/* False if no row has a cost. */
static bool keep_costliest(struct rows *rows)
{
    bool has_costs = rank_by_cost(rows->costliest, &rows->listing->prices);
    while (json_array_size(rows->costliest) > rows->listing->limit)
        json_array_remove(rows->costliest, json_array_size(rows->costliest) - 1);
    return has_costs;
}

static void take_row(json_t *row, void *context)
{
    struct rows *rows = context;
    const struct terminal_listing *listing = rows->listing;
    if (listing->only_marked && !json_member_text(row, "mark"))
        return;
    bool ranked = prices_given(&listing->prices);
    if (rows->clusters_of && (ranked || rows->count < listing->limit))
        rows->failed = rows->failed || !triage_annotate(rows->clusters_of, row, rows->error);
    if (rows->failed)
        return;
    bool within_limit = rows->count++ < listing->limit;
    if (ranked)
        json_array_append(rows->costliest, row);
    else if (within_limit || (listing->format == ROWS_AS_TABLE && is_flagged(row)))
        show_row(rows, row);
    if (json_array_size(rows->costliest) / 2 > listing->limit)
        keep_costliest(rows);
}

/* Any row may turn out the costliest. */
static size_t rows_wanted(const struct terminal_listing *listing)
{
    return prices_given(&listing->prices) ? SIZE_MAX : listing->limit;
}

/* The statistics are those of the filter's time. Its other terms choose among their rows. */
static bool each_cohort(struct store *store, enum crash_column column, struct rows *rows, struct error *error)
{
    const struct crash_filter *filter = &rows->listing->filter;
    if (!snapshot_within(store, filter->window, false, error))
        return false;
    const char *kind = column == CRASH_LABEL ? "label" : "cluster";
    if (!filter_has_terms(filter))
        return snapshot_each_cohort(store, kind, rows_wanted(rows->listing), take_row, rows, error) &&
               snapshot_count_cohorts(store, kind, &rows->count, error);
    GUARD(crash_table_release) struct crash_table table = {0};
    GUARD(vector_release) member_list members = {0};
    if (!crash_table_update(&table, store, error) || !filter_select(filter, &table, store, &members, error))
        return false;
    return each_cohort_of(store, &table, &members, column, take_row, rows, error);
}

struct host_choice {
    const json_t *names;
    result_visitor *visit;
    void *context;
};

static void visit_chosen(json_t *host, void *context)
{
    const struct host_choice *choice = context;
    if (json_object_get(choice->names, json_member_text(host, "host")))
        choice->visit(host, choice->context);
}

/* Likewise, since a verdict that was drawn from only some kinds of crash could accuse a healthy host. */
static bool update_verdicts(struct store *store, const struct terminal_listing *listing, struct error *error)
{
    return snapshot_within(store, listing->filter.window, listing->with_ci, error);
}

static bool each_host(struct store *store, const struct terminal_listing *listing, result_visitor *visit,
                      void *context, struct error *error)
{
    const struct crash_filter *filter = &listing->filter;
    if (!filter_has_terms(filter))
        return snapshot_each_host(store, visit, context, error);
    GUARD(crash_table_release) struct crash_table table = {0};
    GUARD(vector_release) member_list members = {0};
    if (!crash_table_update(&table, store, error) || !filter_select(filter, &table, store, &members, error))
        return false;
    GUARD(json_decref) json_t *names = hosts_of(&table, &members);
    return snapshot_each_host(store, visit_chosen, &(struct host_choice){names, visit, context}, error);
}

/* The store is left in its read transaction. The table is let go before the tests begin. */
static struct study_sample *load_sample(struct store *store, const struct crash_filter *filter,
                                        const char *where, enum sample_use use, struct error *error)
{
    GUARD(buffer_release) struct buffer condition = {.limit = 4 * GIB};
    GUARD(crash_table_release) struct crash_table table = {0};
    if (where && !condition_evaluate(store, where, &condition, error)) {
        error_prefix(error, "--where");
        return NULL;
    }
    struct study_question question = {filter, condition_in(&condition), use};
    GUARD(vector_release) member_list chosen = {0};
    if (!crash_table_update(&table, store, error) || !study_choose(store, &table, &question, &chosen, error))
        return NULL;
    return study_sample_load(store, &table, &question, &chosen, error);
}

static bool take_slices(struct store *store, const char *key, struct rows *rows, struct error *error)
{
    const struct terminal_listing *listing = rows->listing;
    bool has_splits = text_equal(key, "symbol"), needs_verdicts = has_splits || text_equal(key, "host");
    if (needs_verdicts && !snapshot_refresh(store, error))
        return false;
    GUARD(study_sample_free)
    struct study_sample *sample = load_sample(store, &listing->filter, NULL,
                                              has_splits ? SAMPLE_FOR_SYMBOLS : SAMPLE_FOR_COUNTS, error);
    malloc_trim(0); /* other threads read the table, and this one could not use their heaps */
    if (!sample || !study_sample_prepare(sample, store, error))
        return false;
    if (sample->cohort.count && !is_slice_key(sample, key))
        return failure(
            error,
            "no crash or host has a label '%s'; --by also takes label, symbol, host, cpu, cpu_model, "
            "program and build_id",
            key);
    rows->count = each_slice(sample, key, rows_wanted(listing), take_row, rows);
    return true;
}

static bool take_cohorts(struct store *store, const char *key, struct rows *rows, struct error *error)
{
    if (!key || text_equal(key, "label"))
        return each_cohort(store, key ? CRASH_LABEL : CRASH_CLUSTER, rows, error) && !rows->failed;
    return take_slices(store, key, rows, error);
}

static bool show_costliest(struct rows *rows, struct error *error)
{
    if (!keep_costliest(rows))
        return failure(error, "no host that crashed has a price; add a column 'price' (per hour) to the "
                              "inventory, or pass --cost-per-crash");
    FOR_EACH_ITEM (row, rows->costliest)
        show_row(rows, row);
    return true;
}

static void print_left_out(const struct rows *rows)
{
    size_t more = rows->count - rows->shown;
    if (more)
        printf("... and %s more; --limit 0 prints them all.\n", in_thousands(more).text);
}

static const char *why_no_clusters(const struct terminal_listing *listing)
{
    if (filter_has_terms(&listing->filter))
        return NONE_PASSES;
    return window_is_bounded(listing->filter.window) ? "No crashes in that time." : "No crashes.";
}

static void print_splits(const json_t *slices)
{
    FOR_EACH_ITEM (slice, slices) {
        const char *split = json_member_text(slice, "split");
        if (split) {
            putchar('\n');
            print_wrapped(stdout, split, 0, 0);
        }
    }
}

static bool print_overview(struct store *store, bool findings, struct error *error)
{
    GUARD(json_decref) json_t *json = snapshot_overview(store, error);
    if (!json)
        return false;
    GUARD(overview_release) struct overview overview = overview_from_json(json);
    if (findings)
        print_findings(&overview);
    putchar('\n');
    print_wrapped(stdout, overview.baseline_note, 0, 0);
    return true;
}

bool list_clusters(struct store *store, const char *key, const struct terminal_listing *listing,
                   struct error *error)
{
    bool studied = !key || text_equal(key, "label");
    struct row_printer *printer =
        studied ? cohort_printer(key ?: "id", listing->format) : slice_printer(key, listing->format);
    GUARD(rows_release) struct rows rows = rows_new(listing, printer, error);
    rows.clusters_of = key ? NULL : store;
    if (!take_cohorts(store, key, &rows, error) || !show_costliest(&rows, error))
        return false;
    if (!rows.count && listing->format == ROWS_AS_TABLE) {
        puts(why_no_clusters(listing));
        return true;
    }
    row_printer_finish(printer);
    if (listing->format != ROWS_AS_TABLE)
        return true;
    print_left_out(&rows);
    if (!studied)
        print_splits(rows.explained);
    return !studied || print_overview(store, !key && !filter_has_terms(&listing->filter), error);
}

/* Hosts on one physical machine share their reasons, so only the first of them is explained. */
static void explain_verdicts(const json_t *hosts)
{
    GUARD(json_decref) json_t *told = json_object();
    FOR_EACH_ITEM (host, hosts) {
        if (json_object_get(told, json_member_text(host, "host")))
            continue;
        putchar('\n');
        print_host(host);
        FOR_EACH_ITEM (peer, json_object_get(host, "peers"))
            count_member(told, json_string_value(peer), 1);
    }
}

bool list_hosts(struct store *store, const struct terminal_listing *listing, struct error *error)
{
    if (!update_verdicts(store, listing, error))
        return false;
    GUARD(json_decref) json_t *overview = snapshot_overview(store, error);
    uint64_t in_ci = (uint64_t)member_number(overview, "in_ci");
    if (in_ci && listing->format == ROWS_AS_TABLE)
        printf("Left out: %s in CI; --with-ci judges their hosts too.\n", counted(in_ci, "crash").text);
    GUARD(rows_release) struct rows rows = rows_new(listing, host_printer(listing->format), error);
    if (!overview || !each_host(store, listing, take_row, &rows, error))
        return false;
    if (listing->format != ROWS_AS_TABLE) {
        row_printer_finish(rows.printer);
        return true;
    }
    if (!rows.count && listing->only_marked)
        puts("No such host has a mark.");
    else if (!rows.count && filter_has_terms(&listing->filter))
        puts(NONE_PASSES);
    else if (!rows.count && !in_ci)
        puts("No hosts: no crash names one. A sidecar, --path-pattern or 'epicore import metadata' can.");
    if (!rows.count)
        return true;
    row_printer_finish(rows.printer);
    print_left_out(&rows);
    explain_verdicts(rows.explained);
    return print_overview(store, false, error);
}

struct suspects {
    bool physical;
    json_t *by_name;
    size_t ended;
};

static void take_suspect(json_t *host, void *context)
{
    struct suspects *suspects = context;
    const char *name = suspects->physical ? json_member_text(host, "physical_host") : NULL;
    if (verdict_in_json(host) != VERDICT_SUSPECT)
        return;
    if (json_is_true(json_object_get(host, "alive")))
        json_object_set(suspects->by_name, name ? name : json_member_text(host, "host"), host);
    else
        suspects->ended++;
}

/* A script splits the output into words, and passes them to commands. */
static bool is_bare_name(const char *name)
{
    return *name != '-' && text_is_made_of(name, ASCII_LETTERS DECIMAL_DIGITS "-_.:/@+=,");
}

bool list_suspects(struct store *store, bool physical, size_t most, const struct terminal_listing *listing,
                   struct error *error)
{
    GUARD(json_decref) json_t *by_name = json_object();
    struct suspects suspects = {physical, by_name};
    if (!update_verdicts(store, listing, error) || !each_host(store, listing, take_suspect, &suspects, error))
        return false;
    if (json_object_size(by_name) > most)
        return failure(
            error,
            "%s alive and suspect, which is more than --max %zu, so none is printed; see 'epicore hosts'",
            counted(json_object_size(by_name), "host").text, most);
    FOR_EACH_KEY (name, host, by_name)
        if (listing->format != ROWS_AS_JSON && !is_bare_name(name))
            return failure(
                error,
                "the suspect '%s' has a name that a script could misread, so none is printed; use --json",
                name);
    FOR_EACH_KEY (name, host, by_name) {
        if (listing->format == ROWS_AS_JSON)
            print_json(json_incref(host));
        else
            puts(name);
    }
    if (suspects.ended)
        complain("left out %s that the inventory shows as ended", counted(suspects.ended, "suspect").text);
    return true;
}

bool print_study(struct store *store, const char *where, const struct terminal_listing *listing,
                 struct error *error)
{
    if (!snapshot_refresh(store, error))
        return false;
    GUARD(study_release) struct study study = {0};
    struct study_sample *sample = load_sample(store, &listing->filter, where, SAMPLE_FOR_STUDY, error);
    if (!sample || !study_conclude(&study, sample, store, error))
        return false;
    GUARD(json_decref) json_t *cohort = study_to_json(&study, where);
    if (prices_given(&listing->prices))
        json_object_set_new(cohort, "cost", number_json(cohort_cost(cohort, &listing->prices)));
    if (listing->format == ROWS_AS_JSON) {
        print_json(TAKE(cohort));
    } else if (!study.summary.crashes) {
        puts("No crash meets the condition.");
    } else {
        if (where)
            print_safe(stdout, "Crashes where %s\n", where);
        print_cohort(cohort, &study.summary);
        print_heading("Commonest labels");
        print_rows_with(slice_printer("label", ROWS_AS_TABLE), json_object_get(cohort, "labels"));
        print_heading("Commonest hosts");
        print_rows_with(slice_printer("host", ROWS_AS_TABLE), json_object_get(cohort, "top_hosts"));
        print_heading("Commonest clusters");
        print_rows_with(slice_printer("id", ROWS_AS_TABLE), json_object_get(cohort, "clusters"));
    }
    return true;
}
