#include "cli/command.h"
#include "cli/rows.h"
#include "ingest/store/specimens.h"

static enum exit_status run(const struct invocation *call)
{
    struct error error;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    if (!store)
        return command_failed(&error);
    GUARD(query_end) struct query query = missing_symbols_query(store);
    return print_rows(&query, call->json ? ROWS_AS_JSON : ROWS_AS_TABLE, &error) ? EXIT_DONE
                                                                                 : command_failed(&error);
}

const struct command symbols_missing_command = {
    .name = "symbols missing",
    .summary = "list the binaries and debug files that stored crashes lack",
    .description =
        "Lists the builds that the stored stacks pass through and whose binary or debug info was not found, "
        "those of the most crashes first. 'reanalyze' can mend the crashes that have a specimen.",
    .examples = "epicore symbols missing\n"
                "epicore symbols missing --json",
    .run = run,
};
