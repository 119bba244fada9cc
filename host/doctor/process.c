/* What a process's own settings do to its core. */
#include "host/doctor/checks.h"

#include "base/text.h"
#include "host/core_pattern.h"

#include <inttypes.h>
#include <sys/stat.h>

static const char *who(struct checkup *checkup)
{
    return checkup->options->pid ? arena_format(&checkup->arena, "process %" PRId64, checkup->options->pid)
                                 : "what starts from this shell";
}

/* The soft one. UINT64_MAX for none. */
static uint64_t limit_of(struct checkup *checkup, const char *limits, const char *name)
{
    const char *columns = kernel_field(&checkup->arena, limits, name);
    return !columns || text_starts_with(columns, "unlimited") ? UINT64_MAX : strtoull(columns, NULL, 10);
}

/* A handler can heed the limit only if the pattern tells it, with %c. These are told, and store the core
 * regardless: apport, ABRT's hook and core-dump-handler's composer. */
static bool handler_ignores_limit(struct checkup *checkup, const char *pattern)
{
    static const char *const REGARDLESS[] = {"apport", "abrt-hook-ccpp", "cdc", "core-dump-composer", NULL};
    return !core_pattern_has(pattern, "c") || text_among(checkup_handler(checkup) ?: "", REGARDLESS);
}

/* The kernel holds only files to the limits. */
void check_core_limit(struct checkup *checkup)
{
    static const char CURE[] =
        "'ulimit -c unlimited' in a shell, LimitCORE=infinity in a systemd unit, or --ulimit "
        "core=-1 for Docker";
    const char *limits = checkup_text(checkup, "%s/limits", checkup->process),
               *pattern = checkup->pattern ?: "";
    bool to_file = *pattern != '|' && *pattern != '@';
    uint64_t core = limit_of(checkup, limits, "Max core file size"),
             file = limit_of(checkup, limits, "Max file size");
    if (!limits)
        diagnose(checkup, HEALTH_WARNING, "name a process with --pid", "/%s/limits cannot be read",
                 checkup->process);
    else if (*pattern == '|' && core == 1)
        diagnose(checkup, HEALTH_PROBLEM, CURE,
                 "the core size limit of %s is 1, for which the kernel pipes no core", who(checkup));
    else if (!to_file && handler_ignores_limit(checkup, pattern))
        diagnose(checkup, HEALTH_OK, NULL, "the core size limit does not apply to this handler");
    else if (!to_file && core != UINT64_MAX && !text_equal(checkup_handler(checkup), "systemd-coredump"))
        diagnose(checkup, HEALTH_WARNING, CURE,
                 "the core size limit of %s is %" PRIu64 ", and this handler may heed it", who(checkup),
                 core);
    else if (core < 4 * KIB)
        diagnose(checkup, HEALTH_PROBLEM, CURE,
                 "the core size limit of %s is %" PRIu64 ", so no core is written", who(checkup), core);
    else if (core != UINT64_MAX)
        diagnose(checkup, HEALTH_WARNING, CURE,
                 "cores of %s are cut at %" PRIu64 " KiB, and the main stack comes last", who(checkup),
                 core / KIB);
    else if (to_file && file != UINT64_MAX)
        diagnose(checkup, HEALTH_WARNING, "'ulimit -f unlimited', or LimitFSIZE=infinity",
                 "the file size limit cuts cores of %s at %" PRIu64 " KiB", who(checkup), file / KIB);
    else
        diagnose(checkup, HEALTH_OK, NULL, "cores of %s may have any size", who(checkup));
}

void check_core_contents(struct checkup *checkup)
{
    enum { PRIVATE_MEMORY = 1 << 0, PRIVATE_FILES = 1 << 2, ELF_HEADERS = 1 << 4 };
    static const char CURE[] =
        "write 0x33 to /proc/PID/coredump_filter, or set CoredumpFilter=default in the unit";
    const char *text = checkup_text(checkup, "%s/coredump_filter", checkup->process);
    unsigned long filter = strtoul(text ?: "", NULL, 16);
    if (!text || !*text)
        return;
    if (!(filter & PRIVATE_MEMORY))
        diagnose(checkup, HEALTH_PROBLEM, CURE, "coredump_filter 0x%lx leaves out the stacks and the heap",
                 filter);
    else if (!(filter & (ELF_HEADERS | PRIVATE_FILES)))
        diagnose(checkup, HEALTH_WARNING, CURE, "coredump_filter 0x%lx leaves out the build ids", filter);
    else
        diagnose(checkup, HEALTH_OK, NULL, "cores hold the stacks, the heap and the build ids");
}

/* The files of a process that may not be dumped belong to root, whoever runs it. */
void check_dumpable(struct checkup *checkup)
{
    const char *path = arena_format(&checkup->arena, "%s/status", checkup->process);
    const char *users = kernel_field(&checkup->arena, checkup_text(checkup, "%s", path), "Uid");
    struct stat status;
    char *rest;
    if (!checkup->options->pid || !users || fstatat(checkup->probe->root, path, &status, 0))
        return;
    strtoul(users, &rest, 10);
    if (status.st_uid == strtoul(rest, NULL, 10))
        return;
    bool spared = text_equal(checkup_text(checkup, "proc/sys/fs/suid_dumpable"), "2");
    diagnose(
        checkup, spared ? HEALTH_NOTE : HEALTH_PROBLEM,
        spared
            ? "nothing, unless it calls prctl(PR_SET_DUMPABLE, 0)"
            : "sysctl -w fs.suid_dumpable=2, with a pipe or an absolute path as kernel.core_pattern; or call "
              "prctl(PR_SET_DUMPABLE, 1) in it",
        "%s has changed its user or forbidden dumps, so %s", who(checkup),
        spared ? "its core is root's" : "it leaves no core");
}
