#include "host/core_pattern.h"

#include "base/system/file.h"
#include "base/text.h"

#include <sys/resource.h>
#include <unistd.h>

bool core_pattern_has(const char *pattern, const char *letters)
{
    for (const char *at = pattern; (at = strchr(at, '%')) && at[1]; at += 2)
        if (strchr(letters, at[1]))
            return true;
    return false;
}

static void make_glob(const char *name, bool appends_pid, struct core_route *route)
{
    GUARD(buffer_release) struct buffer glob = {.limit = sizeof route->name - 1};
    for (const char *at = name; *at; at++) {
        if (*at != '%')
            buffer_printf(&glob, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
        else if (at[1])
            buffer_append_text(&glob, *++at == '%' ? "%" : "*");
    }
    snprintf(route->name, sizeof route->name, "%s%s", buffer_text(&glob), appends_pid ? ".[0-9]*" : "");
}

static bool is_sure(const char *pattern, bool uses_pid, uint64_t limit, struct core_route *route)
{
    struct error *why = &route->why;
    if (!uses_pid && !core_pattern_has(pattern, "pPiI"))
        return failure(why, "under the core_pattern '%s' one core can overwrite another", pattern);
    if (!*route->folder)
        return failure(why, "under the core_pattern '%s' cores land in each process's working folder",
                       pattern);
    return limit == RLIM_INFINITY || failure(why, "the hard limit on the size of a core can cut it short");
}

void core_route_from(const char *pattern, bool uses_pid, uint64_t limit, struct core_route *route)
{
    *route = (struct core_route){REACH_NONE};
    const char *slash = *pattern == '/' ? memrchr(pattern, '/', strcspn(pattern, "%")) : NULL;
    if (slash)
        snprintf(route->folder, sizeof route->folder, "%.*s", (int)MAX(slash - pattern, 1), pattern);
    make_glob(path_base_name(pattern), uses_pid && !core_pattern_has(pattern, "p"), route);

    struct error *why = &route->why;
    if (*pattern == '|' || *pattern == '@')
        error_set(why, "core_pattern hands cores to %.*s", (int)strcspn(pattern + 1, " "), pattern + 1);
    else if (!*route->name)
        error_set(why, "core_pattern names no file");
    else if (!limit)
        error_set(why, "the hard limit on the size of a core is 0");
    else if (slash && access(route->folder, R_OK | W_OK | X_OK))
        error_set_errno(why, "core_pattern names the folder %s", route->folder);
    else
        route->reach = is_sure(pattern, uses_pid, limit, route) ? REACH_SURE : REACH_PARTIAL;
}

void core_route_read(struct core_route *route)
{
    GUARD(buffer_release) struct buffer pattern = {.limit = KIB};
    GUARD(buffer_release) struct buffer uses_pid = {.limit = KIB};
    struct rlimit limit = {0};
    getrlimit(RLIMIT_CORE, &limit);
    if (!setrlimit(RLIMIT_CORE, &(struct rlimit){limit.rlim_cur, RLIM_INFINITY}))
        limit.rlim_max = RLIM_INFINITY;
    *route = (struct core_route){REACH_NONE};
    if (!file_read("/proc/sys/kernel/core_pattern", &pattern, &route->why) ||
        !file_read("/proc/sys/kernel/core_uses_pid", &uses_pid, &route->why))
        return;
    buffer_truncate(&pattern, strcspn(buffer_text(&pattern), "\n"));
    core_route_from(buffer_text(&pattern), strtol(buffer_text(&uses_pid), NULL, 10), limit.rlim_max, route);
}
