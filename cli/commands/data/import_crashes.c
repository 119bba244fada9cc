#include "base/system/large.h"
#include "cli/flags/rules.h"
#include "cli/output/progress.h"
#include "cli/output/summary.h"
#include "ingest/import/crashes.h"

static enum exit_status run(const struct invocation *call)
{
    if (!flag_paths_exist(call, "rules"))
        return EXIT_USAGE;
    struct error error;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_CREATE, &error);
    GUARD(classifier_free)
    struct classifier *classifier = store ? open_classifier(call, store, &error) : NULL;
    if (!classifier)
        return command_failed(&error);
    heap_expect_large(320 * MIB); /* for the caches of store_expect_bulk */
    struct crash_import import = {classifier, store, progress_warn};
    FOR_EACH (path, &call->arguments)
        if (!import_crashes(&import, *path, &error))
            return command_failed(&error);
    print_summary(call->json,
                  COUNTS({"added", import.added, NULL, "added"},
                         {"improved", import.improved, NULL, "improved"},
                         {"unchanged", import.unchanged, NULL, "unchanged"},
                         {"refused", import.refused, NULL, "refused"}),
                  NULL, NULL);
    return import.refused ? EXIT_FAILED : EXIT_DONE;
}

const struct command import_crashes_command = {
    .name = "import crashes",
    .arguments = "FILE...",
    .summary = "store records that 'export' or 'analyze --json' printed",
    .description = "Stores records that 'export' or 'analyze --json' printed; - is standard input. The "
                   "label, tags and signature are worked out again. A crash that is already stored adds no "
                   "row. A bad record is named with its line, and the others are still stored.",
    .flags = (const struct flag[]){RULES_FLAG, {0}},
    .examples = "epicore import crashes crashes.jsonl\n"
                "ssh build-7 epicore export | epicore import crashes -",
    .run = run,
};
