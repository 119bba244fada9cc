/* Whether kernel.core_pattern will be the same after the next boot. */
#include "base/text.h"
#include "host/doctor/settings.h"

#include <unistd.h>

/* Each of these services sets the pattern when it starts, which is after sysctl's files are applied. */
static const struct {
    const char *service, *handler;
} CLAIMANTS[] = {{"apport", "apport"}, {"abrt-ccpp", "abrt-hook-ccpp"}};

/* A link is not followed, because its target is a path of the host and not of the root that we are given. */
static bool is_listed(struct checkup *checkup, const char *folder, const char *name)
{
    GUARD(vector_release) text_list names = kernel_names(&checkup->arena, checkup->probe->root, folder);
    return text_list_has(&names, name);
}

static bool is_masked(struct checkup *checkup, const char *unit)
{
    char target[sizeof "/dev/null" + 1] = "";
    const char *path = arena_format(&checkup->arena, "etc/systemd/system/%s", unit);
    return readlinkat(checkup->probe->root, path, target, sizeof target - 1) > 0 &&
           !strcmp(target, "/dev/null");
}

/* Up to Ubuntu 22.04, apport is an init script with a switch in /etc/default. */
static bool has_init_script(struct checkup *checkup, const char *service)
{
    char *rest = checkup_text(checkup, "etc/default/%s", service);
    for (char *line; (line = strsep(&rest, "\n"));)
        if (!strcmp(text_trim(line), "enabled=0"))
            return false;
    GUARD(vector_release) text_list links = kernel_names(&checkup->arena, checkup->probe->root, "etc/rc5.d");
    FOR_EACH (link, &links)
        if (**link == 'S' && !strcmp(*link + 1 + strspn(*link + 1, DECIMAL_DIGITS), service))
            return true;
    return false;
}

static bool starts_at_boot(struct checkup *checkup, const char *service)
{
    const char *unit = arena_format(&checkup->arena, "%s.service", service);
    if (is_masked(checkup, unit))
        return false;
    return is_listed(checkup, "etc/systemd/system/multi-user.target.wants", unit) ||
           is_listed(checkup, "usr/lib/systemd/system/multi-user.target.wants", unit) ||
           has_init_script(checkup, service);
}

static void check_sysctl_files(struct checkup *checkup)
{
    struct host_setting setting = host_setting_find(checkup, NULL, "sysctl.d", "kernel.core_pattern");
    if (!setting.value || text_equal(setting.value, checkup->pattern))
        return;
    diagnose(
        checkup, HEALTH_WARNING,
        arena_format(&checkup->arena,
                     "put the pattern that you want in a file of /etc/sysctl.d whose name sorts after %s",
                     path_base_name(setting.file)),
        "at the next boot, %s makes kernel.core_pattern '%s'", setting.file, setting.value);
}

void check_pattern_lasts(struct checkup *checkup)
{
    if (!checkup->pattern)
        return;
    for (size_t i = 0; i < COUNT_OF(CLAIMANTS); i++) {
        const char *service = CLAIMANTS[i].service;
        if (!starts_at_boot(checkup, service))
            continue;
        if (!text_equal(checkup_handler(checkup), CLAIMANTS[i].handler))
            diagnose(
                checkup, HEALTH_WARNING,
                arena_format(&checkup->arena, "systemctl mask --now %s.service && sysctl --system", service),
                "%s.service takes kernel.core_pattern back at each boot", service);
        return;
    }
    check_sysctl_files(checkup);
}
