#include "cli/flags/change.h"
#include "cli/flags/values.h"
#include "cli/output/rows.h"
#include "cli/output/terminal.h"
#include "cli/population/trail.h"
#include "rules/classifier.h"
#include "triage/regroup.h"

static enum exit_status preview(const struct invocation *call, struct store *store, int64_t cluster,
                                int64_t functions)
{
    static const struct output_column COLUMNS[] = {{"crashes", "crashes"}, {"signature", "signature"}, {0}};
    struct error error;
    if (split_check(store, cluster, &error) != CHANGE_MADE)
        return command_failed(&error);
    GUARD(ruleset_free) struct ruleset *ruleset = ruleset_of_store(store, &error);
    GUARD(json_decref)
    json_t *plan =
        ruleset ? split_preview(store, ruleset, cluster, functions, SPLIT_ALL_CRASHES, &error) : NULL;
    if (!plan)
        return command_failed(&error);
    if (call->json) {
        print_json(TAKE(plan));
        return EXIT_DONE;
    }
    const json_t *parts = json_object_get(plan, "parts");
    if (json_array_size(parts) < 2) {
        puts(functions ? "that many frames would not divide it" : "no more frames would divide it");
        return EXIT_DONE;
    }
    print_rows(COLUMNS, parts, ROWS_AS_TABLE);
    printf("%zu clusters would be made\n", json_array_size(parts));
    return EXIT_DONE;
}

static enum exit_status run(const struct invocation *call)
{
    struct error error;
    struct change change = flag_change(call);
    int64_t functions = 0, cluster;
    if (!flag_integer(call, "frames", 1, SPLIT_MOST_FUNCTIONS, &functions))
        return EXIT_USAGE;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    if (!store || !cluster_argument(store, call->arguments.items[0], &cluster, &error))
        return command_failed(&error);
    if (flag_given(call, "dry-run"))
        return preview(call, store, cluster, functions);
    enum change_outcome outcome = triage_split(store, cluster, functions, &change, &error);
    return print_change(call, store, (struct subject){cluster}, outcome, &error);
}

const struct command split_command = {
    .name = "split",
    .arguments = "CLUSTER",
    .summary = "divide a cluster that is several bugs by more of its callers",
    .description =
        "Adds callers to a cluster's signature, so that its crashes, and later ones, fall into several "
        "clusters. Each keeps the state, the note and the ticket. 'epicore undo' takes a split back.",
    .flags = (const struct flag[]){{"frames", "N",
                                    "how many functions to add (default: the fewest that divide it)"},
                                   {"dry-run", NULL, "only show the parts"},
                                   BY_FLAG,
                                   {0}},
    .examples = "epicore split 3f2a9c --dry-run\n"
                "epicore split 3f2a9c --frames 2",
    .run = run,
};
