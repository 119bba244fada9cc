#include "cli/flags/format.h"
#include "cli/flags/population.h"
#include "cli/population/listing.h"
#include "cli/population/search_index.h"

static enum exit_status run(const struct invocation *call)
{
    GUARD(arena_release) struct arena arena = {0};
    struct terminal_listing listing = {0};
    if (!flag_row_format(call, &listing.format) || !flag_filter(call, &arena, &listing.filter) ||
        !flag_prices(call, &listing.prices) || !flag_limit(call, &listing.limit))
        return EXIT_USAGE;
    struct error error;
    GUARD(store_close) struct store *store = open_to_filter(call->db, &listing.filter, &error);
    return store && list_clusters(store, flag_text(call, "by"), &listing, &error) ? EXIT_DONE
                                                                                  : command_failed(&error);
}

const struct command clusters_command = {
    .name = "clusters",
    .summary = "list the kinds of crash, with when each began and what it goes with",
    .description =
        "Lists the clusters, largest or costliest first, with the onset and the strongest factor of each, "
        "and then what the whole population says. 'epicore show ID' has the rest of one cluster.",
    .flags = (const struct flag[]){{"by", "KEY",
                                    "count by label, symbol, host, cpu, cpu_model, program, build_id, "
                                    "release or a key of the crashes' or the inventory's labels"},

                                   PRICE_FLAGS,
                                   LIMIT_FLAG,
                                   CSV_FLAG,
                                   FILTER_FLAGS{0}},
    .examples = "epicore clusters\n"
                "epicore clusters --by symbol --since 30d\n"
                "epicore clusters --cost-per-crash 25 --json",
    .run = run,
};
