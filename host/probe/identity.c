#include "host/probe/identity.h"

#include "base/encoding.h"
#include "base/text.h"
#include "base/time.h"
#include "host/probe/files.h"

static const char *cpu_model(struct arena *arena, const char *info)
{
    const char *name = kernel_field(arena, info, "model name");
    const char *maker = kernel_field(arena, info, "CPU implementer"),
               *part = kernel_field(arena, info, "CPU part");
    if (name && *name)
        return name;
    return maker && part ? arena_format(arena, "ARM implementer %s part %s", maker, part) : NULL;
}

/* "0-3,8-11" */
static struct maybe count_cpus(const char *list)
{
    int64_t count = 0;
    for (char *end; list; list = *end == ',' ? end + 1 : NULL) {
        long first = strtol(list, &end, 10), last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        if (end == list || first < 0 || last < first || last > UINT16_MAX)
            return (struct maybe){0};
        count += last - first + 1;
    }
    return (struct maybe){count, count > 0};
}

/* The machine id is meant to stay on its machine, so only a hash of it leaves. */
static const char *machine(struct arena *arena, const char *id)
{
    enum { ID_DIGITS = 32 };
    char hash[SHA256_TEXT_SIZE];
    if (!id || strlen(id) != ID_DIGITS)
        return NULL;
    const char *salted = arena_format(arena, "epicore %s", id);
    return arena_copy_span(arena, sha256_hex(salted, strlen(salted), hash), ID_DIGITS);
}

static struct maybe boot_time(const char *uptime)
{
    double seconds = uptime ? strtod(uptime, NULL) : 0;
    if (!(seconds > 0 && seconds < 1e9))
        return (struct maybe){0};
    return known((time_now() - (int64_t)(seconds * SECOND)) / SECOND * SECOND);
}

struct identity probe_identity(const struct probe *probe, struct arena *arena)
{
    const char *info = kernel_text(arena, probe->root, "proc/cpuinfo");
    const char *kernel = kernel_text(arena, probe->root, "proc/sys/kernel/osrelease");
    return (struct identity){
        .cpu_model = cpu_model(arena, info),
        .microcode = kernel_field(arena, info, "microcode"),
        .kernel = kernel ? utf8_copy(arena, kernel, RECORD_MOST_TEXT) : NULL,
        .machine = machine(arena, kernel_text(arena, probe->root, "etc/machine-id")),
        .cpus = count_cpus(kernel_text(arena, probe->root, "sys/devices/system/cpu/online")),
        .booted = boot_time(kernel_text(arena, probe->root, "proc/uptime")),
    };
}
