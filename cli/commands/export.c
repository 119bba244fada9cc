#include "analyzer/record/json.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "schema/crashes/crashes.h"
#include "schema/user_sql.h"

static bool print_records(struct store *store, const char *condition, struct error *error)
{
    GUARD(query_end) struct query cohort = {0};
    if (!user_cohort_start(store, condition ? condition : "1", &cohort, NULL, error))
        return failure_within(error, "--where");
    while (!ferror(stdout) && query_next(&cohort)) {
        GUARD(record_free) struct record *record = crash_load(store, column_integer(&cohort, 0), error);
        if (!record)
            return false;
        print_json(record_to_json(record));
    }
    return query_finish(&cohort, error);
}

static enum exit_status run(const struct invocation *call)
{
    struct error error;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    return store && print_records(store, flag_text(call, "where"), &error) ? EXIT_DONE
                                                                           : command_failed(&error);
}

const struct command export_command = {
    .name = "export",
    .summary = "print the stored records, one JSON object a line",
    .description =
        "Prints the stored records in order of arrival, one JSON object a line, as 'import crashes' "
        "reads them. Specimens, the inventory and rule files are not part of a record.",
    .flags =
        (const struct flag[]){{"where", "SQL", "only crashes that meet a condition on the view 'crashes'"},
                              {0}},
    .examples = "epicore export > crashes.jsonl\n"
                "epicore export --where \"label = 'misaligned-stack'\" | jq .host",
    .run = run,
};
