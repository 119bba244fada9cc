/* What each machine's own hardware has reported: EDAC and machine-check counts. */
#include "epidemiology/population/loader.h"

bool load_reports(struct loader *loader, struct window window, struct error *error)
{
    struct query query =
        query_start(loader->store, epidemiology_assets, "population/load.sql:hardware_errors", NULL);
    while (query_next(&query)) {
        int64_t time = column_integer(&query, 1);
        if (time < window.since || time >= window.until)
            continue;
        *vector_add(&loader->reports) = (struct hardware_report){
            .life = life_at(loader, host_name_for(loader, column_text(&query, 0)), time),
            .time = time,
            .count = column_real(&query, 3),
            .undated = column_real(&query, 4),
            .kind = report_kind_named(column_text(&query, 2)),
        };
    }
    return query_finish(&query, error);
}

static void add_report(struct hardware_reports *reports, const struct hardware_report *report)
{
    if (!reports->counts[REPORT_CORRECTED] && !reports->occasions)
        reports->since = report->time;
    reports->counts[report->kind] += report->count;
    if (report->kind == REPORT_CORRECTED) {
        reports->in_last_day = (report->time / DAY == reports->last_day ? reports->in_last_day : 0) +
                               report->count - report->undated;
        reports->last_day = report->time / DAY;
        reports->in_worst_day = MAX(reports->in_worst_day, reports->in_last_day);
    } else if (!reports->occasions || report->time - reports->last_occasion >= DAY) {
        /* One poisoned page is reported each time that it is touched. */
        reports->occasions++;
        reports->last_occasion = report->time;
    }
}

void place_reports(struct loader *loader)
{
    FOR_EACH (report, &loader->reports) {
        struct machine *machine = report->life->machine;
        if (report->time < machine->repaired)
            continue;
        if (!machine->reports)
            machine->reports = arena_allocate(&loader->population->arena, 1, sizeof *machine->reports);
        add_report(machine->reports, report);
    }
}
