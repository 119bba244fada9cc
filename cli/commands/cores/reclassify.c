#include "base/system/large.h"
#include "cli/flags/rules.h"
#include "cli/output/summary.h"

static enum exit_status run(const struct invocation *call)
{
    struct error error;
    struct reclassification done;
    GUARD(vector_release) text_list folders = flag_texts(call, "rules");
    if (!flag_excludes(call, "rules", "built-in") || !flag_paths_exist(call, "rules"))
        return EXIT_USAGE;
    heap_expect_large(160 * MIB);
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    if (!store || !reclassify(store, &folders, flag_given(call, "built-in"), &done, &error))
        return command_failed(&error);
    GUARD(classifier_free) struct classifier *classifier = classifier_open(store, NULL, &error);
    if (!classifier || !finish_upgrade(call, store, classifier, &error))
        return command_failed(&error);
    print_summary(call->json,
                  COUNTS({"changed", done.changed, NULL, "changed in label, tags or signature"},
                         {NULL, done.crashes - done.changed, NULL, "unchanged"}, {"crashes", done.crashes}),
                  NULL, NULL);
    return EXIT_DONE;
}

const struct command reclassify_command = {
    .name = "reclassify",
    .summary = "run the rules again over the stored crashes",
    .description = "Runs the rules again over the stored crashes. The database remembers the files given "
                   "with --rules, and uses them from then on. A cluster whose crashes all get another "
                   "signature keeps its id, as an alias.",
    .flags =
        (const struct flag[]){RULES_FLAG, {"built-in", NULL, "go back to the built-in rules alone"}, {0}},
    .examples = "epicore reclassify --rules our-rules/\n"
                "epicore reclassify --built-in",
    .run = run,
};
