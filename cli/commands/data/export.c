#include "notify/traces/export.h"
#include "cli/command.h"
#include "cli/output/records.h"
#include "cli/output/summary.h"
#include "cli/output/terminal.h"
#include "epidemiology/words.h"
#include "schema/user_sql.h"

static bool send_spans(struct store *store, struct query *cohort, bool json, struct error *error)
{
    struct export_counts counts;
    bool done = traces_export(store, cohort, &counts, error);
    if (json || done || counts.sent)
        print_summary(json,
                      COUNTS({"sent", counts.sent, "span", "sent"},
                             {"rejected", counts.rejected, NULL, "rejected"},
                             {"without_time", counts.timeless}),
                      NULL, NULL);
    if (counts.timeless)
        complain("no span for %s of the crashes, whose time is unknown; see 'epicore import metadata'",
                 in_thousands(counts.timeless).text);
    return done && (!counts.rejected ||
                    failure(error, "the collector rejected %s", counted(counts.rejected, "span").text));
}

static enum exit_status run(const struct invocation *call)
{
    struct error error;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    GUARD(query_end) struct query cohort = {0};
    if (!store)
        return command_failed(&error);
    if (!user_cohort_start(store, flag_text(call, "where") ?: "1", &cohort, NULL, &error))
        return error_prefix(&error, "--where"), command_failed(&error);
    bool done = flag_given(call, "otlp") ? send_spans(store, &cohort, call->json, &error)
                                         : print_records(store, &cohort, &error);
    return done ? EXIT_DONE : command_failed(&error);
}

const struct command export_command = {
    .name = "export",
    .summary = "print the stored records, one JSON object a line",
    .description = "Prints the stored records in order of arrival, one JSON object a line, as 'import "
                   "crashes' reads them. Specimens, the inventory and rule files are not part of a record.",
    .flags =
        (const struct flag[]){
            {"where", "SQL", "which crashes: a condition on the view 'crashes' (default: all)"},
            {"otlp", NULL, "send them as spans to $OTEL_EXPORTER_OTLP_ENDPOINT, and print only the count"},
            {0}},
    .examples = "epicore export > crashes.jsonl\n"
                "epicore export --where \"label = 'misaligned-stack'\" | jq .host\n"
                "epicore export --otlp --where \"time >= '2026-03-01'\"",
    .run = run,
};
