#include "base/text.h"
#include "cli/population/flags.h"
#include "cli/population/listing.h"

static enum exit_status run(const struct invocation *call)
{
    static const char *const STATES[] = {"open", "resolved", "ignored", "regressed", NULL};
    struct listing listing = {.json = call->json, .state = flag_text(call, "state")};
    if (listing.state && !text_among(listing.state, STATES))
        return usage_error(call, "--state must be open, resolved, ignored or regressed, not '%s'",
                           listing.state);
    if (listing.state && flag_given(call, "by"))
        return usage_error(call, "only a cluster has a state, so --state does not go with --by");
    if (!flag_window(call, &listing.window) || !flag_prices(call, &listing.prices) ||
        !flag_limit(call, &listing.limit))
        return EXIT_USAGE;
    struct error error;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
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
                                    "count by label, symbol, host, cpu, cpu_model, program, build_id or a "
                                    "key of the crashes' or the inventory's labels"},
                                   {"state", "STATE",
                                    "only the clusters that are open, resolved, ignored or regressed"},
                                   WINDOW_FLAGS,
                                   PRICE_FLAGS,
                                   LIMIT_FLAG,
                                   {0}},
    .examples = "epicore clusters\n"
                "epicore clusters --by symbol --since 30d\n"
                "epicore clusters --cost-per-crash 25 --json",
    .run = run,
};
