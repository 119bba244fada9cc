#include "cli/rules_flag.h"
#include "cli/terminal.h"
#include "ingest/import/crashes.h"

#include <inttypes.h>

enum { MOST_COMPLAINTS = 200 };

static void complain_of(const struct crash_import *import, const struct error *reason)
{
    if (import->refused <= MOST_COMPLAINTS)
        complain("%s%s", reason->message,
                 import->refused == MOST_COMPLAINTS ? " (the rest are only counted)" : "");
}

static void summarize(const struct crash_import *import, bool json)
{
    if (json)
        print_json(json_pack("{sI sI sI sI}", "added", (json_int_t)import->added, "improved",
                             (json_int_t)import->improved, "unchanged", (json_int_t)import->unchanged,
                             "refused", (json_int_t)import->refused));
    else
        printf("%" PRId64 " added, %" PRId64 " improved, %" PRId64 " unchanged, %" PRId64 " refused\n",
               import->added, import->improved, import->unchanged, import->refused);
}

static enum exit_status run(const struct invocation *call)
{
    struct error error;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_CREATE, &error);
    GUARD(classifier_free)
    struct classifier *classifier = store ? open_classifier(call, store, &error) : NULL;
    if (!classifier)
        return command_failed(&error);
    struct crash_import import = {classifier, store, complain_of};
    FOR_EACH (path, &call->arguments)
        if (!import_crashes(&import, *path, &error))
            return command_failed(&error);
    summarize(&import, call->json);
    return import.refused ? EXIT_FAILED : EXIT_DONE;
}

const struct command import_crashes_command = {
    .name = "import crashes",
    .arguments = "FILE...",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .summary = "store records that 'export' or 'analyze --json' printed",
    .description = "Stores records that 'export' or 'analyze --json' printed; - is standard input. The "
                   "label, tags and signature are worked out again. A crash that is already stored adds no "
                   "row. A bad record is named with its line, and the others are still stored.",
    .flags = (const struct flag[]){RULES_FLAG, {0}},
    .examples = "epicore import crashes crashes.jsonl\n"
                "ssh build-7 epicore export | epicore import crashes -",
    .run = run,
};
