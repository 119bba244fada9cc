#include "cli/command.h"
#include "cli/output/summary.h"
#include "epidemiology/profile/import.h"

static enum exit_status run(const struct invocation *call)
{
    struct error error;
    struct profile_import import = {flag_text(call, "program"), flag_text(call, "cpu-model")};
    GUARD(store_close) struct store *store = store_open(call->db, STORE_CREATE, &error);
    if (!store || !profile_import(store, &call->arguments, &import, &error))
        return command_failed(&error);
    print_summary(call->json,
                  COUNTS({"symbols", (int64_t)import.symbols, "symbol", "stored"},
                         {"programs", (int64_t)import.programs, "program"},
                         {"samples", (int64_t)import.samples, "stack", "read"}),
                  NULL, NULL);
    return EXIT_DONE;
}

const struct command import_profile_command = {
    .name = "import profile",
    .arguments = "FILE...",
    .summary = "store where programs spend their CPU time, to set beside where they crash",
    .description = "Stores a CPU profile: the output of 'perf script', or folded stacks; - is standard "
                   "input. Bad hardware strikes code in proportion to its CPU time and a bug does not, so "
                   "'show' and the report then give each symbol's share of cycles beside its share of "
                   "crashes. It takes the place of the program's earlier profile for that CPU model.",
    .flags = (const struct flag[]){{"program", "NAME",
                                    "whose samples they are (default: the executable that perf names, or a "
                                    "folded stack's first frame)"},
                                   {"cpu-model", "NAME",
                                    "the cpu_model on which it was taken (default: it stands for all)"},
                                   {0}},
    .examples = "perf script | epicore import profile -\n"
                "epicore import profile leaf.folded --program leaf --cpu-model 'AMD EPYC 7763'",
    .run = run,
};
