#include "host/probe/parts.h"

#include "base/text.h"
#include "base/time.h"
#include "net/url.h"

#include <limits.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum { MOST_WARNINGS = 200, REOPEN_PERIOD = 30 };

static const char *line_of(struct probe *probe, const char *path)
{
    const char *text = kernel_text(&probe->arena, probe->root, path);
    return text && *text && strlen(text) <= SAMPLE_MOST_TEXT ? utf8_copy(&probe->arena, text, strlen(text))
                                                             : NULL;
}

struct probe *probe_new(const struct probe_options *options, struct error *error)
{
    GUARD(probe_free) struct probe *probe = NEW(struct probe);
    struct utsname machine;
    probe->options = *options;
    if ((probe->root = kernel_folder(AT_FDCWD, options->root ?: "/")) < 0 || uname(&machine))
        return error_set_errno(error, "--root %s", options->root ?: "/"), NULL;
    const char *own_name = line_of(probe, "proc/sys/kernel/hostname");
    probe->host = options->host ?: own_name ?: arena_copy(&probe->arena, machine.nodename);
    probe->boot_id = line_of(probe, "proc/sys/kernel/random/boot_id");
    if (!probe->boot_id)
        probe_say_once(probe, "no boot id in %s", probe_path(probe, "proc/sys/kernel/random/boot_id"));
    return sample_check(&(struct sample){probe->host, time_now()}, error) ? TAKE(probe) : NULL;
}

void probe_free(struct probe *probe)
{
    if (!probe)
        return;
    close_guard(&probe->root);
    open_counters_close(&probe->counters);
    vector_release(&probe->pressure);
    map_release(&probe->said);
    arena_release(&probe->latest);
    arena_release(&probe->arena);
    free(probe);
}

bool probe_count(struct probe *probe, const char *folder, const char *name, uint64_t *count)
{
    char path[PATH_MAX];
    if (strlen(folder) + strlen(name) + 2 > sizeof path)
        return false;
    stpcpy(stpcpy(stpcpy(path, folder), "/"), name);
    return kernel_count(&probe->counters, probe->root, path, count);
}

const char *probe_path(struct probe *probe, const char *path)
{
    return arena_format(&probe->latest, "%s/%s",
                        url_without_final_slash(&probe->latest, probe->options.root ?: ""), path);
}

void probe_say_once(struct probe *probe, const char *format, ...)
{
    struct error note;
    va_list arguments;
    va_start(arguments, format);
    error_vset(&note, format, arguments);
    va_end(arguments);
    size_t before = probe->said.count;
    if (before < MOST_WARNINGS)
        map_add(&probe->said, note.message, strlen(note.message));
    if (probe->said.count > before && probe->options.warn)
        probe->options.warn(note.message);
}

/* It goes on through a suspend, as the wall clock does. */
static int64_t time_since_boot(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return time_from_timespec(now);
}

static void keep_within_limits(struct probe *probe, struct sample *sample)
{
    size_t kept = 0;
    FOR_EACH (metric, &sample->metrics)
        if (kept < SAMPLE_MOST_METRICS && strlen(metric->name) <= SAMPLE_MOST_TEXT)
            sample->metrics.items[kept++] = *metric;
    if (kept < sample->metrics.count)
        probe_say_once(probe, "some series are left out: a sample holds %d, with names of up to %d bytes",
                       SAMPLE_MOST_METRICS, SAMPLE_MOST_TEXT);
    sample->metrics.count = kept;
}

void probe_sample(struct probe *probe, struct sample *sample)
{
    /* Devices can swap names. And whoever takes just one sample has better uses for its descriptors. */
    if (probe->samples % REOPEN_PERIOD == 0)
        open_counters_close(&probe->counters);
    probe->counters.most = probe->samples ? open_counters_allowed() : 0;
    arena_release(&probe->latest);
    *sample = (struct sample){probe->host, time_now(), probe->boot_id, known(time_since_boot())};
    probe_pressure(probe, sample);
    probe_edac(probe, sample);
    probe_machine_checks(probe, sample);
    probe_netdev(probe, sample);
    probe_rdma(probe, sample);
    probe->samples++;
    keep_within_limits(probe, sample);
}
