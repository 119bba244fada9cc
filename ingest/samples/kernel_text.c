/* Saved pressure files, and what `rdma statistic` prints. */
#include "base/text.h"
#include "ingest/samples/readings.h"
#include "record/facts/facts.h"
#include "schema/samples/kernel.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#define BLANKS " \t"

/* The last word of a file's name that is a resource's. */
static const char *resource_in(const char *path)
{
    static const char *const WORDS[][2] = {
        {"cpu", "cpu"}, {"memory", "memory"}, {"mem", "memory"}, {"io", "io"}, {"irq", "irq"}};
    const char *found = NULL;
    for (const char *at = path_base_name(path); *at;) {
        size_t length = 0;
        while (isalpha((unsigned char)at[length]))
            length++;
        for (size_t i = 0; i < COUNT_OF(WORDS); i++)
            if (length == strlen(WORDS[i][0]) && !strncasecmp(at, WORDS[i][0], length))
                found = WORDS[i][1];
        at += MAX(length, 1);
    }
    return found;
}

/* Of a path such as /sys/fs/cgroup/system.slice/memory.pressure; else NULL. */
static const char *cgroup_in(struct arena *arena, const char *path)
{
    const char *start = strstr(path, "fs/cgroup/");
    if (!start)
        return NULL;
    start += strlen(strstr(path, "fs/cgroup/unified/") ? "fs/cgroup/unified" : "fs/cgroup");
    size_t length = (size_t)(strrchr(path, '/') - start);
    return length ? arena_copy_span(arena, start, length) : "/";
}

bool read_pressure_line(struct readings *readings, const char *line, struct sample *part, struct error *error)
{
    const struct sample_import *import = readings->import;
    const char *path = *readings->source ? readings->source : readings->name, *resource = resource_in(path);
    const char *cgroup = cgroup_in(&readings->scratch, path);
    if (import->resource && (!resource || !*readings->source))
        resource = import->resource;
    if (!resource)
        return failure(error, "nothing says which pressure this is; pass --resource, or save it with "
                              "'grep . /proc/pressure/*'");
    if (!cgroup && import->cgroup)
        cgroup = arena_format(&readings->scratch, "/%s", import->cgroup + (*import->cgroup == '/'));
    if (!cgroup && !import->resource &&
        !strcmp(path_base_name(path), arena_format(&readings->scratch, "%s.pressure", resource)))
        return failure(error,
                       "this is a cgroup's file; pass --cgroup NAME, or --resource for the whole host's");
    return sample_add_pressure(part, &readings->scratch, resource, cgroup, line) ||
           failure(error, "not a whole line of a pressure file");
}

bool read_rdma_line(struct readings *readings, const char *line, struct sample *part, struct error *error)
{
    char *rest, *word = strtok_r(arena_copy(&readings->scratch, line), BLANKS, &rest);
    if (text_equal(word, "link")) {
        word = strtok_r(NULL, BLANKS, &rest);
        snprintf(readings->link, sizeof readings->link, "%s", word && strchr(word, '/') ? word : "");
        word = strtok_r(NULL, BLANKS, &rest);
    }
    if (!*readings->link)
        return failure(error, "expected 'link DEVICE/PORT', as 'rdma statistic show' prints it");
    char *device = arena_copy(&readings->scratch, readings->link), *port = strrchr(device, '/');
    *port++ = '\0';
    for (; word; word = strtok_r(NULL, BLANKS, &rest)) {
        char *number = strtok_r(NULL, BLANKS, &rest), *end = NULL;
        if (text_equal(number, "N/A"))
            continue;
        errno = 0;
        uint64_t value = number && isdigit((unsigned char)*number) ? strtoull(number, &end, 10) : 0;
        if (!end || *end || errno)
            return failure(error, "the RDMA counter %.200s is not followed by a whole number", word);
        sample_add_rdma(part, &readings->scratch, device, port, word, value);
    }
    return true;
}

bool read_rdma_object(struct readings *readings, json_t *port, struct sample *part, struct error *error)
{
    static const char *const OTHERS[] = {"ifindex", "ifname", "port", NULL};
    const char *device = json_member_text(port, "ifname"), *key;
    json_t *value = json_object_get(port, "port");
    const char *number = json_is_number(value)
                             ? arena_format(&readings->scratch, "%.0f", json_number_value(value))
                             : json_string_value(value);
    if (!device || !*device)
        return failure(error, "'ifname' must be the device's name");
    if (json_object_get(port, "cntn"))
        return failure(error, "these are the counters of queue pairs; save 'rdma -j statistic show'");
    json_object_foreach (port, key, value) {
        double count = json_number_value(value);
        if (json_is_number(value) && !text_among(key, OTHERS) && !fact_is_spelled(key) && count >= 0 &&
            count < 0x1p64)
            sample_add_rdma(part, &readings->scratch, device, number, key, (uint64_t)count);
    }
    return true;
}
