/* Where the kernel sends cores, and whether they survive there. */
#include "host/doctor/checks.h"

#include "base/text.h"
#include "host/capture/capture.h"
#include "host/core_pattern.h"

#include <inttypes.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define USE_CAPTURE                                                                                      \
    "copy examples/60-epicore-core-pattern.conf of epicore's documentation into /etc/sysctl.d, and run " \
    "'sysctl --system'"

/* The kernel cuts a longer pattern without a word. */
enum { LONGEST_PATTERN = 127 };

const char *checkup_handler(struct checkup *checkup)
{
    if (!text_starts_with(checkup->pattern, "|"))
        return NULL;
    const char *words = checkup->pattern + strspn(checkup->pattern, "| ");
    return path_base_name(arena_copy_span(&checkup->arena, words, strcspn(words, " ")));
}

void check_room(struct checkup *checkup, const char *folder, uint64_t needed)
{
    char *path = arena_format(&checkup->arena, "./%s", checkup_path(folder));
    struct statvfs disk;
    while (faccessat(checkup->probe->root, path, F_OK, 0) && strchr(path, '/'))
        *strrchr(path, '/') = '\0';
    GUARD(close) int fd = kernel_folder(checkup->probe->root, path);
    if (fstatvfs(fd, &disk))
        return;
    uint64_t spare = disk.f_bavail * disk.f_frsize;
    /* A host's tree is usually mounted read-only into a container. */
    if (disk.f_flag & ST_RDONLY && !checkup->options->root)
        diagnose(checkup, HEALTH_PROBLEM, "send the cores to another folder", "%s is on a read-only disk",
                 folder);
    else if (spare < needed)
        diagnose(checkup, HEALTH_WARNING, "free some of the disk, or send the cores to another",
                 "%s has only %" PRIu64 " MiB free", folder, spare / MIB);
}

static void check_files(struct checkup *checkup, const char *pattern)
{
    struct arena *arena = &checkup->arena;
    bool unique = core_pattern_has(pattern, "pPiIt") ||
                  text_equal(checkup_text(checkup, "proc/sys/kernel/core_uses_pid"), "1");
    const char *folder = arena_copy_span(arena, pattern, path_base_name(pattern) - pattern);
    if (*pattern != '/')
        diagnose(checkup, HEALTH_WARNING, USE_CAPTURE,
                 "cores go to '%s' in each process's working folder, and are lost if it cannot write there",
                 pattern);
    else if (!strchr(folder, '%') && faccessat(checkup->probe->root, checkup_path(folder), F_OK, 0))
        diagnose(checkup, HEALTH_PROBLEM, arena_format(arena, "make %s with mode 1777", folder),
                 "cores go to %s, which does not exist", folder);
    else
        diagnose(checkup, HEALTH_OK, NULL, "cores go to %s; a container needs that folder mounted", pattern);
    if (*pattern == '/')
        check_room(checkup, folder, GIB);
    if (!unique)
        diagnose(checkup, HEALTH_WARNING, "put %p and %t in kernel.core_pattern",
                 "each core overwrites the one before");
}

/* The value of --NAME among the handler's words, or NULL. */
static const char *handler_flag(struct arena *arena, const char *words, const char *name)
{
    const char *at = strstr(words, arena_format(arena, " --%s=", name))
                         ?: strstr(words, arena_format(arena, " --%s ", name));
    at = at ? at + strlen(" --=") + strlen(name) : NULL;
    return at ? arena_copy_span(arena, at, strcspn(at, " ")) : NULL;
}

static void check_capture(struct checkup *checkup, const char *words)
{
    struct arena *arena = &checkup->arena;
    const char *folder = handler_flag(arena, words, "dir") ?: CAPTURE_FOLDER;
    diagnose(checkup, HEALTH_OK, NULL, "'epicore capture' stores cores in %s", folder);
    if (!text_equal(handler_flag(arena, words, "pid"), "%P"))
        diagnose(checkup, HEALTH_WARNING, "add --pid=%P to kernel.core_pattern",
                 "it cannot find the process, so a container's binaries and the cgroup are lost");
    if (strstr(words, " --cpu %C"))
        diagnose(checkup, HEALTH_WARNING, "write --cpu=%C",
                 "a kernel that lacks %%C leaves --cpu with no value");
    if (text_equal(checkup_text(checkup, "proc/sys/kernel/core_pipe_limit"), "0"))
        diagnose(checkup, HEALTH_WARNING, "sysctl -w kernel.core_pipe_limit=16",
                 "any number of captures may run at once, and a process may be gone before it is looked at");
    if (!handler_flag(arena, words, "keep-free"))
        check_room(checkup, folder, (struct room_limits)CAPTURE_LIMITS.keep_free + GIB);
    if (*(checkup_text(checkup, "%s/" CAPTURE_LOG, checkup_path(folder)) ?: ""))
        diagnose(checkup, HEALTH_NOTE, arena_format(arena, "read %s/" CAPTURE_LOG ", then delete it", folder),
                 "some captures had complaints");
}

static void check_handler(struct checkup *checkup, const char *words)
{
    const char *handler = arena_copy_span(&checkup->arena, words, strcspn(words, " "));
    const char *name = checkup_handler(checkup);
    if (text_among(name, (const char *const[]){"false", "true", "null", NULL}))
        diagnose(checkup, HEALTH_PROBLEM, USE_CAPTURE, "cores are piped to %s, which throws them away",
                 handler);
    else if (faccessat(checkup->probe->root, checkup_path(handler), X_OK, 0))
        diagnose(checkup, HEALTH_PROBLEM,
                 "install it; or, in a container, run doctor on the host, where the kernel looks",
                 "cores are piped to %s, which is not a program here", handler);
    else if (strstr(name, "epicore") && text_starts_with(words + strlen(handler), " capture"))
        check_capture(checkup, words);
    else if (!strcmp(name, "systemd-coredump"))
        check_systemd_coredump(checkup);
    else if (!strcmp(name, "apport"))
        diagnose(checkup, HEALTH_WARNING, "run 'systemctl mask --now apport.service', " USE_CAPTURE,
                 "apport keeps one report a program in /var/crash, and only for programs from packages");
    else
        diagnose(checkup, HEALTH_NOTE, "ingest the folder or bucket that it writes to",
                 "cores are piped to %s", handler);
}

void check_core_pattern(struct checkup *checkup)
{
    const char *pattern = checkup->pattern;
    if (!pattern)
        diagnose(checkup, HEALTH_PROBLEM, "mount /proc; the kernel needs CONFIG_COREDUMP",
                 "/proc/sys/kernel/core_pattern cannot be read");
    else if (!strcmp(pattern, "/dev/null") ||
             (!*pattern && !text_equal(checkup_text(checkup, "proc/sys/kernel/core_uses_pid"), "1")))
        diagnose(checkup, HEALTH_PROBLEM, USE_CAPTURE, "kernel.core_pattern is '%s', so no core is written",
                 pattern);
    else if (*pattern == '|')
        check_handler(checkup, pattern + 1 + strspn(pattern + 1, " "));
    else if (*pattern == '@')
        diagnose(checkup, HEALTH_NOTE, "ingest the folder that its server writes to",
                 "cores go to the socket %s", pattern + strspn(pattern, "@"));
    else
        check_files(checkup, pattern);
    if (pattern && strlen(pattern) >= LONGEST_PATTERN)
        diagnose(checkup, HEALTH_WARNING, "shorten it, or put the flags in a script",
                 "kernel.core_pattern has %d characters, so the kernel may have cut it", LONGEST_PATTERN);
}
