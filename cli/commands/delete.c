#include "cli/command.h"
#include "cli/terminal.h"
#include "rules/epidemiology/snapshot.h"
#include "rules/epidemiology/words.h"
#include "rules/triage/retention.h"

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
    if (call->json)
        print_json(json_pack("{sI sb}", "crashes", (json_int_t)count, "dry_run", deletion.dry_run));
    else
        printf("%s %s\n", counted((uint64_t)count, "crash").text,
               deletion.dry_run ? "would be deleted" : "deleted");
    return deletion.dry_run || !count || snapshot_refresh(store, &error) ? EXIT_DONE : command_failed(&error);
}

const struct command delete_command = {
    .name = "delete",
    .summary = "remove crashes for good",
    .description = "Removes the crashes that meet a condition, with their specimens and counts, and "
                   "overwrites them in the file. Only their ids stay, so that their cores are not stored "
                   "again. The cores themselves, and backups, are not touched.",
    .flags =
        (const struct flag[]){{"where", "SQL", "a condition on the view 'crashes'"},
                              {"dry-run", NULL, "only count them"},
                              {"allow-again", NULL, "forget their ids too, so that they can be stored again"},
                              {0}},
    .examples = "epicore delete --where \"host = 'laptop'\" --dry-run\n"
                "epicore delete --where \"time < '2025-01-01'\"",
    .run = run,
};
