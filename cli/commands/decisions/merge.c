#include "cli/flags/change.h"
#include "cli/population/trail.h"
#include "triage/regroup.h"

static enum exit_status run(const struct invocation *call)
{
    struct error error;
    struct change change = flag_change(call);
    GUARD(vector_release) number_list others = {0};
    int64_t target;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    if (!store || !cluster_argument(store, call->arguments.items[0], &target, &error))
        return command_failed(&error);
    for (size_t i = 1; i < call->arguments.count; i++)
        if (!cluster_argument(store, call->arguments.items[i], vector_add(&others), &error))
            return command_failed(&error);
    enum change_outcome outcome = triage_merge(store, target, &others, &change, &error);
    return print_change(call, store, (struct subject){target}, outcome, &error);
}

const struct command merge_command = {
    .name = "merge",
    .arguments = "CLUSTER DUPLICATE...",
    .summary = "make clusters that are one bug into one cluster",
    .description =
        "Merges the duplicates into the first cluster, which keeps its id and its state, and gains their "
        "notes and tickets. Their later crashes join it too, whatever rules or symbols come. 'epicore "
        "show CLUSTER' suggests duplicates, and 'epicore undo' takes a merge back.",
    .flags = (const struct flag[]){BY_FLAG, {0}},
    .examples = "epicore merge 3f2a9c 62effb",
    .run = run,
};
