#include "cli/flags/values.h"
#include "cli/output/summary.h"
#include "epidemiology/inventory/inventory.h"

static enum exit_status run(const struct invocation *call)
{
    bool current = flag_given(call, "current"), replace = flag_given(call, "replace");
    if (!flag_excludes(call, "current", "replace"))
        return EXIT_USAGE;
    struct error error;
    struct inventory_counts counts;
    enum inventory_mode mode = current ? INVENTORY_CURRENT : replace ? INVENTORY_REPLACE : INVENTORY_ADD;
    GUARD(inventory_free) struct inventory *inventory = inventory_read(&call->arguments, &error);
    GUARD(store_close) struct store *store = inventory ? store_open(call->db, STORE_CREATE, &error) : NULL;
    if (!store || !inventory_store(store, inventory, mode, &counts, &error))
        return command_failed(&error);
    print_table_summary(call->json,
                        COUNTS({"rows", (int64_t)counts.rows, "host", "stored"},
                               {"ended", (int64_t)counts.ended, "other", "ended"}),
                        inventory_label_keys(inventory));
    return EXIT_DONE;
}

const struct command import_hosts_command = {
    .name = "import hosts",
    .arguments = "FILE...",
    .summary = "store an inventory, so that hosts that never crashed count too",
    .description =
        "Stores an inventory: CSV or JSON Lines with the columns host, from, until, cpu_model, cpus, weight "
        "and price (per hour), or the output of 'kubectl get nodes -o json'; - is standard input. Only host "
        "is needed, and any other column is a label, such as region or physical_host. A row takes the place "
        "of the stored one with the same host and from. If a row is bad, nothing is stored.",
    .flags = (const struct flag[]){{"current", NULL, "the files list every running host: end the others now"},
                                   {"replace", NULL, "drop the stored inventory first"},
                                   {0}},
    .examples = "epicore import hosts hosts.csv\n"
                "kubectl get nodes -o json | epicore import hosts --current -",
    .run = run,
};
