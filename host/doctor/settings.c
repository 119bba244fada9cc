#include "host/doctor/settings.h"

#include "base/text.h"

/* Of the files with one name, only the first counts. */
static const char *const PREFIXES[] = {"etc", "run", "usr/local/lib", "usr/lib"};

static void read_file(struct checkup *checkup, const char *file, const char *key,
                      struct host_setting *setting)
{
    char *rest = NULL;
    for (size_t i = 0; !rest && i < COUNT_OF(PREFIXES); i++)
        rest = checkup_text(checkup, "%s/%s", PREFIXES[i], file);
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *name = text_trim(strsep(&line, "="));
        if (line && !strcmp(name, key))
            *setting = (struct host_setting){text_trim(line), file};
    }
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct host_setting host_setting_find(struct checkup *checkup, const char *file, const char *drop_ins,
                                      const char *key)
{
    struct arena *arena = &checkup->arena;
    GUARD(vector_release) text_list files = {0};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++) {
        const char *folder = arena_format(arena, "%s/%s", PREFIXES[i], drop_ins);
        GUARD(vector_release) text_list names = kernel_names(arena, checkup->probe->root, folder);
        FOR_EACH (name, &names)
            if (text_ends_with(*name, ".conf"))
                *vector_add(&files) = arena_format(arena, "%s/%s", drop_ins, *name);
    }
    vector_sort(&files, by_name);
    struct host_setting setting = {0};
    if (file)
        read_file(checkup, file, key, &setting);
    FOR_EACH (each, &files)
        read_file(checkup, *each, key, &setting);
    return setting;
}
