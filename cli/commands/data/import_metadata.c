#include "cli/flags/reading.h"
#include "cli/flags/rules.h"
#include "cli/output/progress.h"
#include "cli/output/summary.h"
#include "ingest/import/metadata.h"
#include "record/json.h"

static void complain_of(const char *where, const char *name)
{
    GUARD(free) char *message = must_format("%s: no stored crash is '%s'", where, name);
    progress_warn(message);
}

static enum exit_status run(const struct invocation *call)
{
    GUARD(vector_release) text_list patterns = {0};
    if (!flag_path_patterns(call, &patterns))
        return EXIT_USAGE;
    if (!patterns.count == !call->arguments.count)
        return usage_error(call, "import metadata needs either FILE or --path-pattern");
    struct error error;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    GUARD(classifier_free)
    struct classifier *classifier = store ? open_classifier(call, store, &error) : NULL;
    GUARD(json_decref) json_t *label_keys = json_object();
    struct metadata_import import = {store, classifier, complain_of, label_keys};
    if (!classifier || !(patterns.count ? import_metadata_patterns(&import, &patterns, &error)
                                        : import_metadata_file(&import, call->arguments.items[0], &error)))
        return command_failed(&error);
    print_table_summary(call->json,
                        COUNTS({"corrected", import.corrected, NULL, "corrected"},
                               {"unchanged", import.unchanged, NULL, "unchanged"},
                               {"unmatched", import.unknown, NULL, "unmatched"}),
                        label_keys);
    return EXIT_DONE;
}

const struct command import_metadata_command = {
    .name = "import metadata",
    .arguments = "[FILE]",
    .summary = "correct where and when stored crashes happened",
    .description =
        "Corrects stored crashes from a table in CSV or JSON Lines, or from the paths of their sources. A "
        "row names its crashes by 'id' or 'source'; its other columns are 'time', 'host', 'cpu', 'cpu_model' "
        "or labels. A bad value or an unknown crash is named with its line, and then nothing changes.",
    .flags = (const struct flag[]){PATH_PATTERN_FLAG, {0}},
    .examples = "epicore import metadata corrections.csv\n"
                "epicore import metadata --path-pattern '{region}/{host}/{pod}/{time}/*'",
    .run = run,
};
