#include "cli/flags/format.h"
#include "ingest/store/specimens.h"
#include "schema/rows/write.h"

static enum exit_status run(const struct invocation *call)
{
    static const struct output_column COLUMNS[] = {
        {"MODULE", "module"},
        {"BUILD ID", "build_id"},
        {"MISSING", "missing"},
        {"CRASHES", "crashes"},
        {"SPECIMENS", "specimens"},
        {"LAST SEEN", "last_seen", date_cell},
        {0},
    };
    enum row_format format;
    if (!flag_row_format(call, &format))
        return EXIT_USAGE;
    struct error error;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    GUARD(crash_table_release) struct crash_table table = {0};
    if (!store || !crash_table_update(&table, store, &error))
        return command_failed(&error);
    GUARD(arena_release) struct arena arena = {0};
    struct query query = missing_symbols_query(store, &table, &arena);
    GUARD(json_decref) json_t *builds = rows_array(query, &error);
    if (!builds)
        return command_failed(&error);
    if (json_array_size(builds) || format != ROWS_AS_TABLE)
        print_rows(COLUMNS, builds, format);
    else
        puts("No stored crash lacks symbols.");
    return EXIT_DONE;
}

const struct command symbols_missing_command = {
    .name = "symbols missing",
    .summary = "list the binaries and debug files that stored crashes lack",
    .description =
        "Lists the builds that the stored stacks pass through and whose binary or debug info was not found, "
        "those of the most crashes first. 'reanalyze' can mend the crashes that have a specimen.",
    .flags = (const struct flag[]){CSV_FLAG, {0}},
    .examples = "epicore symbols missing\n"
                "epicore symbols missing --json",
    .run = run,
};
