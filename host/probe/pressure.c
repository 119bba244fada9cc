/* Pressure stall information, of the system and of cgroups. */
#include "host/probe/parts.h"

#include "base/text.h"

#include <fnmatch.h>
#include <unistd.h>

#define PRESSURE "proc/pressure"

static const char *const RESOURCES[] = {"cpu", "memory", "io", "irq", NULL};

static bool add_file(struct probe *probe, struct sample *sample, const char *path, const char *resource,
                     const char *cgroup)
{
    const char *text = kernel_text(&probe->latest, probe->root, path);
    if (!text || !sample_add_pressure(sample, &probe->latest, resource, cgroup, text))
        return false;
    *vector_add(&probe->pressure) = (struct pressure_file){path, resource};
    return true;
}

static void add_system(struct probe *probe, struct sample *sample)
{
    if (faccessat(probe->root, PRESSURE, F_OK, 0)) {
        probe_say_once(probe,
                       "no pressure information in %s; the kernel needs CONFIG_PSI, and may need psi=1",
                       probe_path(probe, PRESSURE));
        return;
    }
    for (const char *const *resource = RESOURCES; *resource; resource++) {
        const char *path = arena_format(&probe->latest, PRESSURE "/%s", *resource);
        if (!add_file(probe, sample, path, *resource, NULL))
            probe_say_once(probe, "no %s pressure in %s", *resource, probe_path(probe, path));
    }
}

/* Where version 1 is still in use, version 2 is mounted beside it. */
static const char *hierarchy(const struct probe *probe)
{
    return faccessat(probe->root, "sys/fs/cgroup/unified/cgroup.procs", F_OK, 0) ? "sys/fs/cgroup"
                                                                                 : "sys/fs/cgroup/unified";
}

struct cgroup_search {
    struct probe *probe;
    const char *hierarchy;
    text_list found;
    size_t matches;
};

static void note_cgroup(struct cgroup_search *search, const char *cgroup)
{
    struct probe *probe = search->probe;
    if (faccessat(probe->root, arena_format(&probe->latest, "%s%s/cpu.pressure", search->hierarchy, cgroup),
                  F_OK, 0))
        return;
    search->matches++;
    if (text_list_has(&search->found, cgroup))
        return;
    if (search->found.count < PROBE_MOST_CGROUPS)
        *vector_add(&search->found) = cgroup;
    else
        probe_say_once(probe, "only the first %d cgroups are sampled", PROBE_MOST_CGROUPS);
}

/* Backslashes are plain characters, since systemd's names are full of them. */
static void find_cgroups(struct cgroup_search *search, const char *parent, const char *pattern)
{
    struct arena *arena = &search->probe->latest;
    pattern += strspn(pattern, "/");
    if (!*pattern) {
        note_cgroup(search, *parent ? parent : "/");
        return;
    }
    const char *rest = strchrnul(pattern, '/'), *part = arena_copy_span(arena, pattern, rest - pattern);
    GUARD(vector_release) text_list names = {0};
    if (strpbrk(part, "*?["))
        names =
            kernel_names(arena, search->probe->root, arena_format(arena, "%s%s", search->hierarchy, parent));
    else
        *vector_add(&names) = part;
    FOR_EACH (name, &names)
        if (!fnmatch(part, *name, FNM_NOESCAPE))
            find_cgroups(search, arena_format(arena, "%s/%s", parent, *name), rest);
}

static const char *without_mount_point(const char *pattern)
{
    static const char *const MOUNTS[] = {"/sys/fs/cgroup/unified/", "/sys/fs/cgroup/"};
    for (size_t i = 0; i < COUNT_OF(MOUNTS); i++)
        if (text_starts_with(pattern, MOUNTS[i]))
            return pattern + strlen(MOUNTS[i]);
    return pattern;
}

static void add_cgroups(struct probe *probe, struct sample *sample)
{
    struct cgroup_search search = {probe, hierarchy(probe)};
    FOR_EACH (pattern, &probe->options.cgroups) {
        search.matches = 0;
        find_cgroups(&search, "", without_mount_point(*pattern));
        if (!search.matches)
            probe_say_once(probe, "no cgroup %s with pressure files in %s; it is sampled if it appears",
                           *pattern, probe_path(probe, search.hierarchy));
    }
    FOR_EACH (cgroup, &search.found)
        for (const char *const *resource = RESOURCES; *resource; resource++)
            add_file(probe, sample,
                     arena_format(&probe->latest, "%s%s/%s.pressure", search.hierarchy, *cgroup, *resource),
                     *resource, *cgroup);
    vector_release(&search.found);
}

void probe_pressure(struct probe *probe, struct sample *sample)
{
    probe->pressure.count = 0;
    add_system(probe, sample);
    if (probe->options.cgroups.count)
        add_cgroups(probe, sample);
}
