#include "cli/flags/format.h"
#include "cli/flags/population.h"
#include "cli/population/listing.h"
#include "cli/population/search_index.h"

static enum exit_status run(const struct invocation *call)
{
    GUARD(arena_release) struct arena arena = {0};
    struct terminal_listing listing = {.only_marked = flag_given(call, "marked"),
                                       .with_ci = flag_given(call, "with-ci")};
    int64_t most = INT32_MAX;
    bool suspects = flag_given(call, "suspect"), physical = flag_given(call, "physical");
    if (!flag_row_format(call, &listing.format) || !flag_filter(call, &arena, &listing.filter) ||
        !flag_limit(call, &listing.limit) || !flag_integer(call, "max", 0, INT32_MAX, &most) ||
        !flag_needs(call, "max", "suspect") || !flag_needs(call, "physical", "suspect") ||
        !flag_excludes(call, "limit", "suspect") || !flag_excludes(call, "csv", "suspect") ||
        !flag_excludes(call, "marked", "suspect"))
        return EXIT_USAGE;
    struct error error;
    GUARD(store_close) struct store *store = open_to_filter(call->db, &listing.filter, &error);
    bool done = store && (suspects ? list_suspects(store, physical, (size_t)most, &listing, &error)
                                   : list_hosts(store, &listing, &error));
    return done ? EXIT_DONE : command_failed(&error);
}

const struct command hosts_command = {
    .name = "hosts",
    .summary = "say which hosts are probably faulty, and why",
    .description =
        "Gives each host a verdict. 'suspect' means that the chance of accusing any healthy host in the "
        "whole fleet is under 1%; weaker evidence is 'watch'. The table has every such host, whatever the "
        "limit. A suspect that 'epicore mark' calls drained is 'drained' until it is marked repaired.",
    .flags =
        (const struct flag[]){
            {"suspect", NULL, "print only the names of the suspects that are still alive, for a script"},
            {"max", "N", "with --suspect: print none, and fail, if there are more than N"},
            {"physical", NULL, "with --suspect: name their physical hosts, where those are known"},
            {"marked", NULL, "only the hosts that are marked drained or repaired"},
            CI_FLAG,

            LIMIT_FLAG,
            CSV_FLAG,
            FILTER_FLAGS{0}},
    .examples = "epicore hosts\n"
                "epicore hosts --suspect --max 3 --since 30d | xargs -r -n 1 kubectl cordon",
    .run = run,
};
