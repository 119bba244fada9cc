#include "cli/command.h"
#include "cli/output/summary.h"
#include "triage/retention.h"

static enum exit_status run(const struct invocation *call)
{
    struct deletion deletion = {flag_text(call, "where"), flag_given(call, "dry-run"),
                                flag_given(call, "allow-again")};
    if (!deletion.where)
        return usage_error(call, "delete needs --where SQL");
    struct error error;
    int64_t count;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    if (!store || !delete_crashes(store, &deletion, &count, &error))
        return command_failed(&error);
    print_summary(call->json,
                  COUNTS({"crashes", count, "crash", deletion.dry_run ? "would be deleted" : "deleted"}),
                  NULL, json_pack("{sb}", "dry_run", deletion.dry_run));
    return EXIT_DONE;
}

const struct command delete_command = {
    .name = "delete",
    .arguments = "--where SQL",
    .summary = "remove crashes for good",
    .description = "Removes the crashes that meet a condition, with their specimens and counts, and "
                   "overwrites them in the file. Only their ids stay, so that their cores are not stored "
                   "again. The cores themselves, and backups, are not touched.",
    .flags =
        (const struct flag[]){{"where", "SQL", "which crashes: a condition on the view 'crashes'"},
                              {"dry-run", NULL, "only count, and change nothing"},
                              {"allow-again", NULL, "forget their ids too, so that they can be stored again"},
                              {0}},
    .examples = "epicore delete --where \"host = 'laptop'\" --dry-run\n"
                "epicore delete --where \"time < '2025-01-01'\"",
    .run = run,
};
