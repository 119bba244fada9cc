#include "cli/flags/population.h"
#include "cli/population/listing.h"
#include "cli/population/search_index.h"

static enum exit_status run(const struct invocation *call)
{
    GUARD(arena_release) struct arena arena = {0};
    struct terminal_listing listing = {.format = call->json ? ROWS_AS_JSON : ROWS_AS_TABLE};
    const char *where = flag_text(call, "where");
    if (!flag_filter(call, &arena, &listing.filter) || !flag_prices(call, &listing.prices))
        return EXIT_USAGE;
    if (!where && !filter_is_set(&listing.filter))
        return usage_error(call, "study needs --where SQL or a filter");
    struct error error;
    GUARD(store_close) struct store *store = open_to_filter(call->db, &listing.filter, &error);
    return store && print_study(store, where, &listing, &error) ? EXIT_DONE : command_failed(&error);
}

const struct command study_command = {
    .name = "study",

    .summary = "find the factors, the onset and the hosts of any set of crashes",
    .description = "Treats the crashes that pass the filters and meet a condition as one cohort, and finds "
                   "what they go with, "
                   "when they began, and their commonest labels, hosts and clusters. A term on time, place "
                   "or build narrows what they are compared with too.",
    .flags = (const struct flag[]){{"where", "SQL", "which crashes: a condition on the view 'crashes'"},

                                   PRICE_FLAGS,
                                   FILTER_FLAGS{0}},
    .examples =
        "epicore study --where \"label = 'misaligned-stack'\"\n"
        "epicore study --where \"id IN (SELECT crash_id FROM tags WHERE tag = 'bit-flip')\" --since 30d",
    .run = run,
};
