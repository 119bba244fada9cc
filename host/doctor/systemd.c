/* Whether systemd-coredump's settings let it keep cores. */
#include "host/doctor/checks.h"

#include "base/text.h"

#define CONF "systemd/coredump.conf"
#define STORE "/var/lib/systemd/coredump"

/* Of the files with one name, only the first counts. */
static const char *const PREFIXES[] = {"etc", "run", "usr/local/lib", "usr/lib"};

struct conf_setting {
    const char *key, *value;
    const char *name; /* of the file that set it, under a prefix */
};

static void read_conf(struct checkup *checkup, const char *name, struct conf_setting *setting)
{
    char *rest = NULL;
    for (size_t i = 0; !rest && i < COUNT_OF(PREFIXES); i++)
        rest = checkup_text(checkup, "%s/%s", PREFIXES[i], name);
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *key = text_trim(strsep(&line, "="));
        if (line && !strcmp(key, setting->key))
            *setting = (struct conf_setting){key, text_trim(line), name};
    }
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The main file is read first, and then the drop-ins in the order of their names. */
static struct conf_setting find_setting(struct checkup *checkup, const char *key)
{
    struct arena *arena = &checkup->arena;
    GUARD(vector_release) text_list drop_ins = {0};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        GUARD(vector_release)
        text_list names =
            kernel_names(arena, checkup->probe->root, arena_format(arena, "%s/" CONF ".d", PREFIXES[i]));
        FOR_EACH (name, &names)
            if (text_ends_with(*name, ".conf"))
                *vector_add(&drop_ins) = arena_format(arena, CONF ".d/%s", *name);
    }
    vector_sort(&drop_ins, by_name);
    struct conf_setting setting = {key};
    read_conf(checkup, CONF, &setting);
    FOR_EACH (name, &drop_ins)
        read_conf(checkup, *name, &setting);
    return setting;
}

void check_systemd_coredump(struct checkup *checkup)
{
    struct arena *arena = &checkup->arena;
    struct conf_setting storage = find_setting(checkup, "Storage"),
                        most = find_setting(checkup, "ExternalSizeMax");
    if (storage.value && strcmp(storage.value, "external")) {
        diagnose(checkup, HEALTH_PROBLEM,
                 arena_format(arena, "set Storage=external in /etc/%s", storage.name),
                 "systemd-coredump has Storage=%s, and writes no files", storage.value);
    } else if (text_equal(most.value, "0")) {
        diagnose(checkup, HEALTH_PROBLEM, arena_format(arena, "raise ExternalSizeMax in /etc/%s", most.name),
                 "systemd-coredump has ExternalSizeMax=0, and writes no files");
    } else {
        diagnose(checkup, HEALTH_OK, NULL, "systemd-coredump stores cores in " STORE);
        check_room(checkup, STORE, GIB);
    }
}
