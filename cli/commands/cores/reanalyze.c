#include "ingest/runs/reanalyze.h"
#include "base/stop.h"
#include "cli/flags/reading.h"
#include "cli/flags/rules.h"
#include "cli/output/progress.h"
#include "cli/reading/tally.h"

static enum exit_status run(const struct invocation *call)
{
    GUARD(reading_options_release) struct reading_options options;
    if (!flag_reading_options(call, &options))
        return EXIT_USAGE;
    options.progress = progress_show;
    struct error error;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    GUARD(classifier_free)
    struct classifier *classifier = store ? open_classifier(call, store, &error) : NULL;
    if (!classifier)
        return command_failed(&error);

    struct ingest_tally tally = {0};
    stop_on_signals();
    bool stored = reanalyze(&options, store, classifier, flag_text(call, "where"), &tally, &error);
    progress_clear();
    if (!stored)
        return command_failed(&error);
    print_tally(&tally, TALLY_OF_SPECIMENS, call->json);
    return tally.failures || tally.left ? EXIT_FAILED : EXIT_DONE;
}

const struct command reanalyze_command = {
    .name = "reanalyze",
    .summary = "analyze the stored specimens again, with new symbols",
    .description = "Analyzes the stored specimens again, so that symbols which arrive late name old crashes "
                   "after their cores are gone. A crash changes only if the new analysis is better.",
    .flags = (const struct flag[]){{"where", "SQL",
                                    "which crashes: a condition on the view 'crashes' (default: all)"},
                                   RULES_FLAG,
                                   WORKER_FLAGS,
                                   {0}},
    .examples = "epicore reanalyze --symbols releases/\n"
                "epicore reanalyze --symbols 's3://symbols/{build_id}.debug' --where \"program = 'leaf'\"",
    .run = run,
};
