#include "triage/releases.h"
#include "base/text.h"
#include "cli/flags/format.h"
#include "cli/flags/population.h"
#include "cli/output/terminal.h"
#include "cli/population/search_index.h"
#include "epidemiology/words.h"
#include "triage/comparison.h"

#include <math.h>

enum { ROWS_OF_A_CHANGE = 30 };

static const char *rate_cell(struct arena *arena, const json_t *row, const char *key)
{
    return isnan(real_at(row, key)) ? NULL : arena_copy(arena, rounded(real_at(row, key)).text);
}

static void print_side(const json_t *comparison, const char *key)
{
    const json_t *side = json_object_get(comparison, key);
    const char *unit = json_member_text(comparison, "unit");
    print_safe(stdout, "%s: %s", json_member_text(side, "release"),
               counted((uint64_t)count_at(side, "crashes"), "crash").text);
    if (!isnan(real_at(side, "rate")))
        printf(" in %s %ss, or %s per 1,000", rounded(real_at(side, "exposure")).text, unit,
               rounded(real_at(side, "rate")).text);
    putchar('\n');
}

static void print_comparison(const json_t *comparison, enum row_format format)
{
    static const struct output_column COLUMNS[] = {{"change", "change"},
                                                   {"cluster", "id"},
                                                   {"old", "old_crashes"},
                                                   {"new", "new_crashes"},
                                                   {"old rate", "old_rate", rate_cell},
                                                   {"new rate", "new_rate", rate_cell},
                                                   {"signature", "signature"},
                                                   {0}};
    if (format == ROWS_AS_TABLE) {
        print_side(comparison, "old");
        print_side(comparison, "new");
        if (text_equal(json_member_text(comparison, "basis"), "estimate"))
            puts("The exposure is an estimate. The inventory's label 'release' would give the real one.");
        putchar('\n');
    }
    print_rows(COLUMNS, json_object_get(comparison, "clusters"), format);
    if (comparison_unlisted(comparison))
        printf("... and %s smaller ones; --csv prints them all.\n",
               in_thousands(comparison_unlisted(comparison)).text);
}

static void print_releases(const json_t *releases, enum row_format format)
{
    static const struct output_column COLUMNS[] = {{"release", "release"},
                                                   {"crashes", "crashes"},
                                                   {"hosts", "hosts"},
                                                   {"clusters", "clusters"},
                                                   {"new", "new_clusters"},
                                                   {"first seen", "first_seen", date_cell},
                                                   {"last seen", "last_seen", date_cell},
                                                   {"program", "program"},
                                                   {0}};
    if (format == ROWS_AS_TABLE && !json_array_size(releases))
        puts("No crash has a release. Give one with --label release=NAME, or with 'symbols push --release'.");
    else
        print_rows(COLUMNS, releases, format);
}

static enum exit_status run(const struct invocation *call)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(crash_table_release) struct crash_table table = {0};
    GUARD(vector_release) member_list members = {0};
    struct crash_filter filter;
    enum row_format format;
    struct error error;
    bool is_unknown;
    if (call->arguments.count == 1)
        return usage_error(call, "name two releases to compare, or none to list them");
    if (!flag_row_format(call, &format) || !flag_filter(call, &arena, &filter))
        return EXIT_USAGE;
    GUARD(store_close) struct store *store = open_to_filter(call->db, &filter, &error);
    if (!store || !crash_table_update(&table, store, &error) ||
        !filter_select(&filter, &table, store, &members, &error))
        return command_failed(&error);
    struct comparison_request request = {.count = format == ROWS_AS_TABLE ? ROWS_OF_A_CHANGE : SIZE_MAX};
    if (call->arguments.count) {
        request.old = call->arguments.items[0];
        request.new = call->arguments.items[1];
    }
    GUARD(json_decref)
    json_t *result = call->arguments.count
                         ? releases_compare(store, &table, &members, request, &is_unknown, &error)
                         : releases_of(store, &table, &members, &error);
    if (!result)
        return command_failed(&error);
    if (!call->arguments.count)
        print_releases(result, format);
    else if (format == ROWS_AS_JSON)
        print_json(TAKE(result));
    else
        print_comparison(result, format);
    return EXIT_DONE;
}

const struct command releases_command = {
    .name = "releases",
    .arguments = "[OLD NEW]",
    .summary = "list the releases, or compare two: what is new, what is gone, and the rates",
    .description =
        "Lists the releases that crashes are of, newest first. With two names, shows which clusters are new "
        "in the second, which are gone, and each one's crashes per 1,000 host-hours.",
    .flags = (const struct flag[]){CSV_FLAG, FILTER_FLAGS{0}},
    .examples = "epicore releases --program leaf\n"
                "epicore releases 2.3.0 2.4.0",
    .run = run,
};
