#include "cli/reading/dry_run.h"

#include "base/size.h"
#include "cli/output/progress.h"
#include "cli/output/summary.h"
#include "cli/output/table.h"
#include "cli/output/terminal.h"
#include "epidemiology/words.h"
#include "ingest/runs/ingest.h"
#include "record/json.h"

#include <inttypes.h>

struct sheet {
    struct terminal_table *table; /* NULL for JSON */
    int64_t inputs;
    uint64_t streamed;
};

static void print_as_json(const struct prospect *prospect)
{
    static const char *const KEYS[] = {"source",    "time",   "host",      "cpu",
                                       "cpu_model", "labels", "time_from", "host_from"};
    GUARD(json_decref) json_t *record = record_to_json(prospect->facts);
    json_t *row = json_object();
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        json_object_set(row, KEYS[i], json_object_get(record, KEYS[i]));
    json_object_set_new(row, "form", json_string(form_name(prospect->form)));
    json_object_set_new(row, "size", prospect->size.known ? json_integer(prospect->size.value) : json_null());
    json_object_set_new(row, "streamed_bytes",
                        prospect->size.known ? json_integer((json_int_t)prospect->streamed) : json_null());
    print_json(row);
}

static void add_to_table(struct terminal_table *table, const struct prospect *prospect)
{
    const struct record *facts = prospect->facts;
    GUARD(buffer_release) struct buffer labels = {.limit = MIB};
    char time[TIME_TEXT_SIZE];
    if (facts->cpu.known)
        buffer_printf(&labels, " cpu=%" PRId64, facts->cpu.value);
    if (facts->cpu_model)
        buffer_printf(&labels, " cpu_model=%s", facts->cpu_model);
    FOR_EACH (label, &facts->labels)
        buffer_printf(&labels, " %s=%s", label->key, label->value);
    table_text(table, facts->time.known ? time_to_text(facts->time.value / SECOND * SECOND, time) : NULL);
    table_text(table, facts->host);
    table_text(table, labels.size ? labels.data + 1 : NULL);
    table_text(table, form_name(prospect->form));
    table_text(table, prospect->streamed     ? size_text(prospect->streamed).text
                      : prospect->size.known ? NULL
                                             : "unknown");
    table_text(table, facts->source);
}

static void show(void *context, const struct prospect *prospect)
{
    struct sheet *sheet = context;
    sheet->inputs++;
    sheet->streamed += prospect->streamed;
    progress_clear();
    if (sheet->table)
        add_to_table(sheet->table, prospect);
    else
        print_as_json(prospect);
}

enum exit_status print_dry_run(const struct invocation *call, const struct selection *selection)
{
    static const char *const HEADINGS[] = {"TIME", "HOST", "LABELS", "FORM", "STREAMED", "SOURCE", NULL};
    GUARD(table_free) struct terminal_table *table = call->json ? NULL : table_new(HEADINGS);
    struct sheet sheet = {table};
    struct ingest_tally tally = {0};
    struct error error;
    bool listed = ingest_dry_run(selection, &call->arguments, &tally, show, &sheet, &error);
    progress_clear();
    if (!listed)
        return command_failed(&error);
    if (table && sheet.inputs)
        table_print(table);
    GUARD(free) char *streamed = must_format("; %s would be streamed", size_text(sheet.streamed).text);
    if (table)
        print_summary(
            false,
            COUNTS({NULL, sheet.inputs, "input", "would be read"}, {NULL, tally.seen, NULL, "read before"},
                   {NULL, tally.passed_over, NULL, "passed over"}, {NULL, tally.too_old, NULL, "too old"},
                   {NULL, tally.left, NULL, "left for a later run"}, {NULL, tally.failures, NULL, "failed"}),
            sheet.streamed ? streamed : NULL, NULL);
    if (tally.unmatched)
        complain("no --path-pattern fits %s", counted(tally.unmatched, "path").text);
    return tally.failures ? EXIT_FAILED : EXIT_DONE;
}
