#include "triage/undo.h"
#include "cli/flags/change.h"
#include "cli/flags/values.h"
#include "cli/population/trail.h"
#include "schema/crashes/clusters.h"
#include "triage/marks.h"

static bool find_subject(struct store *store, const char *name, struct subject *subject, struct error *error)
{
    bool is_host;
    if (!inventory_knows(store, name, &is_host, error))
        return false;
    *subject = (struct subject){.host = is_host ? name : NULL};
    if (!is_host && !cluster_find(store, name, &subject->cluster, error))
        return false;
    return is_host || subject->cluster ||
           failure(error,
                   "no cluster or host is named '%s'; 'epicore clusters' and 'epicore hosts' list them",
                   name);
}

static enum exit_status run(const struct invocation *call)
{
    struct error error;
    struct subject subject;
    struct change change = flag_change(call);
    int64_t entry = 0;
    if (!flag_integer(call, "change", 1, INT32_MAX, &entry))
        return EXIT_USAGE;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    if (!store || !find_subject(store, call->arguments.items[0], &subject, &error))
        return command_failed(&error);
    return print_change(call, store, subject, triage_undo(store, subject, entry, &change, &error), &error);
}

const struct command undo_command = {
    .name = "undo",
    .arguments = "CLUSTER|HOST",
    .summary = "take back the last change to a cluster or a host, or any merge or split",
    .description =
        "Takes back the last state, note, ticket, merge, split or mark. Run it again to go further back. "
        "'epicore show' prints the trail, with the number of each change.",
    .flags = (const struct flag[]){{"change", "N", "the change with this number, such as an earlier merge"},
                                   BY_FLAG,
                                   {0}},
    .examples = "epicore undo 3f2a9c\n"
                "epicore undo node-17",
    .run = run,
};
