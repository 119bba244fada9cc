/* Whether systemd-coredump's settings let it keep cores. */
#include "base/size.h"
#include "base/text.h"
#include "host/doctor/settings.h"

#define CONF "systemd/coredump.conf"
#define STORE "/var/lib/systemd/coredump"
#define SHARED_LIBRARY "libsystemd-shared-"

/* The default of both size limits rose in this version. */
enum { VERSION_OF_LARGE_DEFAULT = 251 };
#define SMALL_DEFAULT (2 * GIB)
#define LARGE_DEFAULT (32 * GIB)

static struct host_setting find_setting(struct checkup *checkup, const char *key)
{
    return host_setting_find(checkup, CONF, CONF ".d", key);
}

/* systemd's own library has the version in its name. 0 if it is not found. */
static long systemd_version(struct checkup *checkup)
{
    static const char *const FOLDERS[] = {"usr/lib/systemd", "usr/lib64/systemd", "lib/systemd",
                                          "usr/lib/x86_64-linux-gnu/systemd",
                                          "usr/lib/aarch64-linux-gnu/systemd"};
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++) {
        GUARD(vector_release)
        text_list names = kernel_names(&checkup->arena, checkup->probe->root, FOLDERS[i]);
        FOR_EACH (name, &names)
            if (text_starts_with(*name, SHARED_LIBRARY))
                return strtol(*name + strlen(SHARED_LIBRARY), NULL, 10);
    }
    return 0;
}

/* The shipped file shows each default as a comment, but some versions show an outdated one. */
static uint64_t default_limit(struct checkup *checkup, const char *key)
{
    long version = systemd_version(checkup);
    if (version)
        return version < VERSION_OF_LARGE_DEFAULT ? SMALL_DEFAULT : LARGE_DEFAULT;
    uint64_t shown;
    struct host_setting comment = find_setting(checkup, arena_format(&checkup->arena, "#%s", key));
    return comment.value && size_parse(comment.value, &shown) ? shown : LARGE_DEFAULT;
}

/* A piped core also holds the pages that were never touched, so even a small host makes large ones. */
static uint64_t largest_likely_core(struct checkup *checkup)
{
    const char *kib = kernel_field(&checkup->arena, checkup_text(checkup, "proc/meminfo"), "MemTotal");
    return kib ? MAX(strtoull(kib, NULL, 10) * KIB, 2 * SMALL_DEFAULT) : LARGE_DEFAULT;
}

/* Whether the limit lets every likely core through. If not, it says so. */
static bool check_size_limit(struct checkup *checkup, const char *key)
{
    struct host_setting setting = find_setting(checkup, key);
    uint64_t limit = UINT64_MAX;
    bool is_set = setting.value && (!strcmp(setting.value, "infinity") || size_parse(setting.value, &limit));
    if (!is_set)
        limit = default_limit(checkup, key);
    uint64_t needed = largest_likely_core(checkup);
    if (limit >= needed)
        return true;
    const char *cure = arena_format(&checkup->arena, "set %s=%uG in /etc/%s", key,
                                    (unsigned)((needed + GIB - 1) / GIB), setting.file ?: CONF);
    if (!limit && !strcmp(key, "ExternalSizeMax"))
        diagnose(checkup, HEALTH_PROBLEM, cure, "systemd-coredump has %s=0, and writes no files", key);
    else
        diagnose(checkup, HEALTH_WARNING, cure,
                 "systemd-coredump's %s is %s%s, so a larger core may be cut short or dropped", key,
                 size_text(limit).text, is_set ? "" : " by default");
    return false;
}

void check_systemd_coredump(struct checkup *checkup)
{
    struct host_setting storage = find_setting(checkup, "Storage");
    if (storage.value && strcmp(storage.value, "external")) {
        diagnose(checkup, HEALTH_PROBLEM,
                 arena_format(&checkup->arena, "set Storage=external in /etc/%s", storage.file),
                 "systemd-coredump has Storage=%s, and writes no files", storage.value);
        return;
    }
    bool processes_all = check_size_limit(checkup, "ProcessSizeMax");
    bool stores_all = check_size_limit(checkup, "ExternalSizeMax");
    if (processes_all && stores_all)
        diagnose(checkup, HEALTH_OK, NULL, "systemd-coredump stores cores in " STORE);
    check_room(checkup, STORE, GIB);
}
