#include "cli/rules_flag.h"
#include "cli/terminal.h"

#include <inttypes.h>

static enum exit_status run(const struct invocation *call)
{
    struct error error;
    struct reclassification done;
    GUARD(vector_release) text_list folders = flag_texts(call, "rules");
    if (folders.count && flag_given(call, "built-in"))
        return usage_error(call, "give --rules or --built-in, not both");
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    if (!store || !reclassify(store, &folders, flag_given(call, "built-in"), &done, &error))
        return command_failed(&error);
    if (call->json)
        print_json(
            json_pack("{sI sI}", "crashes", (json_int_t)done.crashes, "changed", (json_int_t)done.changed));
    else
        printf("%" PRId64 " of %" PRId64 " crashes changed their label, tags or signature\n", done.changed,
               done.crashes);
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
