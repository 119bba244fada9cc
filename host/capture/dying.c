#include "host/capture/dying.h"

#include "base/text.h"
#include "host/probe/files.h"

#include <inttypes.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_HANDLES = 768 }; /* within the usual limit of 1,024 descriptors */

static const char *name_of(struct arena *arena, const char *path)
{
    return path_without_deleted(arena_copy(arena, path_base_name(path)));
}

static void hold(struct dying *dying, int process, const char *link, const char *path)
{
    int handle = dying->code.count < MOST_HANDLES ? openat(process, link, O_PATH | O_CLOEXEC) : -1;
    if (handle >= 0)
        *vector_add(&dying->code) = (struct mapped_file){name_of(&dying->arena, path), handle};
}

/* A container's volumes are unmounted as it ends, so its root alone would not be enough. */
static void hold_mapped_code(struct dying *dying, int process)
{
    GUARD(fclose) FILE *maps = kernel_stream(process, "maps");
    GUARD(free) char *line = NULL;
    for (size_t room = 0; maps && getline(&line, &room, maps) > 0;) {
        char *rest, *path = strchr(line, '/'), link[64];
        uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        snprintf(link, sizeof link, "map_files/%" PRIx64 "-%" PRIx64, start, end);
        if (path && path - rest > 4 && rest[3] == 'x')
            hold(dying, process, link, text_trim(path));
    }
}

/* Lines are "ID:CONTROLLERS:PATH". Version 2 has no controllers, and version 1 stands in where it is unused.
 */
static const char *cgroup_of(struct arena *arena, char *lines)
{
    const char *older = NULL;
    for (char *line; (line = strsep(&lines, "\n"));) {
        const char *path = strstr(line, ":/");
        if (path && path[2] && text_starts_with(line, "0::"))
            return utf8_copy(arena, path + 1, RECORD_MOST_TEXT);
        if (path && path[2] && (strstr(line, ":name=systemd:") || (!older && strstr(line, ":memory:"))))
            older = utf8_copy(arena, path + 1, RECORD_MOST_TEXT);
    }
    return older;
}

void dying_look(struct dying *dying, int proc, int64_t pid)
{
    *dying = (struct dying){0};
    GUARD(close) int process = kernel_folder(proc, arena_format(&dying->arena, "proc/%" PRId64, pid));
    char program[PATH_MAX];
    ssize_t length = readlinkat(process, "exe", program, sizeof program - 1);
    dying->root = kernel_folder(process, "root");
    dying->found = dying->root >= 0;
    if (!dying->found)
        dying->root = kernel_folder(AT_FDCWD, "/");
    if (length > 0) {
        program[length] = '\0';
        dying->program = name_of(&dying->arena, program);
        hold(dying, process, "exe", program);
    }
    hold_mapped_code(dying, process);
    dying->cgroup = cgroup_of(&dying->arena, kernel_text(&dying->arena, process, "cgroup"));
}

void dying_release(struct dying *dying)
{
    FOR_EACH (file, &dying->code)
        close(file->handle);
    close_guard(&dying->root);
    vector_release(&dying->code);
    arena_release(&dying->arena);
}

/* Runtimes put the 64 digits of an id in a name of their own: docker-ID.scope, cri-containerd-ID.scope, ID.
 */
static const char *container_in(struct arena *arena, const char *part)
{
    enum { ID_DIGITS = 64, SHORT_DIGITS = 12 };
    for (size_t run; *part; part += run ?: 1)
        if ((run = strspn(part, HEX_DIGITS)) == ID_DIGITS)
            return arena_copy_span(arena, part, SHORT_DIGITS);
    return NULL;
}

/* podUID, or kubepods-burstable-podUID.slice with underscores for the dashes. */
static const char *pod_in(struct arena *arena, const char *part)
{
    enum { UID_LENGTH = 36 };
    const char *mark = text_starts_with(part, "pod") ? part : strstr(part, "-pod");
    char *uid = mark ? arena_copy(arena, strstr(mark, "pod") + strlen("pod")) : NULL;
    if (!uid || strspn(uid, HEX_DIGITS "-_") != UID_LENGTH)
        return NULL;
    uid[UID_LENGTH] = '\0';
    for (char *at = uid; (at = strchr(at, '_'));)
        *at = '-';
    return uid;
}

void cgroup_offer_labels(const char *cgroup, struct facts *facts)
{
    facts_offer(facts, ORIGIN_METADATA, "cgroup", cgroup);
    char *rest = arena_copy(&facts->arena, cgroup);
    for (const char *part; (part = strsep(&rest, "/"));) {
        facts_offer(facts, ORIGIN_METADATA, "unit", text_ends_with(part, ".service") ? part : NULL);
        facts_offer(facts, ORIGIN_METADATA, "container", container_in(&facts->arena, part));
        facts_offer(facts, ORIGIN_METADATA, "pod_uid", pod_in(&facts->arena, part));
    }
}

int dying_find(const struct dying *dying, const char *path)
{
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    return (int)syscall(SYS_openat2, dying->root, path, &how, sizeof how);
}
