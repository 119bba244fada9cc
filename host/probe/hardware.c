/* Memory errors and machine checks. */
#include "host/probe/parts.h"

#include "base/text.h"

#define EDAC "sys/devices/system/edac/mc"
#define INTERRUPTS "proc/interrupts"

/* With hundreds of CPUs the kernel prints megabytes of interrupts, which costs more than all the rest. */
enum { MACHINE_CHECK_PERIOD = 30 };

static void add_count(struct probe *probe, struct sample *sample, const char *controller, const char *file,
                      const char *series)
{
    uint64_t count;
    if (probe_count(probe, arena_format(&probe->latest, EDAC "/%s", controller), file, &count))
        sample_add(sample, series_name(&probe->latest, series, "controller", controller + strlen("mc"), NULL),
                   (double)count);
}

void probe_edac(struct probe *probe, struct sample *sample)
{
    GUARD(vector_release) text_list names = kernel_names(&probe->latest, probe->root, EDAC);
    size_t before = sample->metrics.count;
    FOR_EACH (name, &names) {
        if (!text_starts_with(*name, "mc"))
            continue;
        add_count(probe, sample, *name, "ce_count", "node_edac_correctable_errors_total");
        add_count(probe, sample, *name, "ue_count", "node_edac_uncorrectable_errors_total");
    }
    if (sample->metrics.count == before)
        probe_say_once(probe, "no EDAC memory controller in %s", probe_path(probe, EDAC));
}

/* One error can interrupt every CPU of a package, and a machine check reaches them all. So the count of the
 * CPU that had most is the most errors that there are known to have been. */
static double most_in_row(const char *counts)
{
    double most = 0;
    for (char *end;; counts = end) {
        double count = (double)strtoull(counts, &end, 10);
        most = MAX(most, count);
        if (end == counts)
            return most;
    }
}

/* The row MCP counts polls, and not errors. */
static void add_row(struct sample *sample, const char *row)
{
    static const char *const ROWS[][2] = {{"MCE:", "node_mce_exceptions_total"},
                                          {"THR:", "node_mce_threshold_interrupts_total"},
                                          {"DFR:", "node_mce_deferred_errors_total"}};
    for (size_t i = 0; i < COUNT_OF(ROWS); i++)
        if (text_starts_with(row, ROWS[i][0]))
            sample_add(sample, ROWS[i][1], most_in_row(row + strlen(ROWS[i][0])));
}

void probe_machine_checks(struct probe *probe, struct sample *sample)
{
    if (probe->lacks_machine_checks || probe->samples % MACHINE_CHECK_PERIOD)
        return;
    GUARD(fclose) FILE *table = kernel_stream(probe->root, INTERRUPTS);
    GUARD(free) char *row = NULL;
    size_t room = 0, before = sample->metrics.count;
    while (table && getline(&row, &room, table) > 0)
        add_row(sample, row + strspn(row, " "));
    probe->lacks_machine_checks = sample->metrics.count == before && !probe->samples;
    if (probe->lacks_machine_checks)
        probe_say_once(probe, "no machine-check counts in %s", probe_path(probe, INTERRUPTS));
}
