/* The few environment variables that tell the crash's pod, its node and its trace. */
#include "analyzer/forensics/crash.h"

#include "base/text.h"

#define ENVIRONMENT_REACH (128 * KIB)

enum variable { TRACEPARENT, HOSTNAME, KUBERNETES, NODE_NAME, VARIABLE_COUNT };
static const char *const VARIABLES[VARIABLE_COUNT] = {
    "TRACEPARENT=", "HOSTNAME=", "KUBERNETES_SERVICE_HOST=", "NODE_NAME="};

static enum variable variable_of(const char *entry)
{
    enum variable variable = 0;
    while (variable < VARIABLE_COUNT &&
           (*entry != *VARIABLES[variable] || !text_starts_with(entry, VARIABLES[variable])))
        variable++;
    return variable;
}

bool environment_is_read(const char *entry)
{
    return variable_of(entry) != VARIABLE_COUNT;
}

struct region environment_within_reach(const struct process *process)
{
    struct region strings = memory_environment(process);
    strings.start = strings.end - MIN(strings.end - strings.start, ENVIRONMENT_REACH);
    return strings;
}

/* The kernel leaves a gap of up to two pages under the strings, and a specimen has blanks among them. */
static char *skip_zeros_before(const char *start, char *end)
{
    static const char ZEROS[32];
    while (end - start >= (ptrdiff_t)sizeof ZEROS && !memcmp(end - sizeof ZEROS, ZEROS, sizeof ZEROS))
        end -= sizeof ZEROS;
    while (end > start && !end[-1])
        end--;
    return end;
}

/* HOSTNAME may be a container's, so it never names the host. */
void crash_read_environment(struct crash *crash)
{
    struct record *record = crash->record;
    struct region strings = environment_within_reach(crash->process);
    size_t size = strings.end - strings.start;
    GUARD(free) char *bytes = must_resize(NULL, size + 1, 1);
    if (core_read(&crash->process->core, strings.start, bytes, size) != PRESENT)
        return;
    bytes[size] = '\0';
    const char *values[VARIABLE_COUNT + 1] = {0};
    for (char *end = bytes + size; (end = skip_zeros_before(bytes, end)) > bytes;) {
        char *before = memrchr(bytes, 0, (size_t)(end - bytes)), *entry = before ? before + 1 : bytes;
        enum variable variable = variable_of(entry);
        if (before && variable != VARIABLE_COUNT && entry[strlen(VARIABLES[variable])])
            values[variable] = entry + strlen(VARIABLES[variable]);
        end = entry;
    }
    record->traceparent = record_text(record, values[TRACEPARENT]);
    if (values[KUBERNETES] && values[HOSTNAME])
        record_set_label(record, "pod", values[HOSTNAME]);
    if (values[KUBERNETES] && values[NODE_NAME]) {
        record->host = record_text(record, values[NODE_NAME]);
        record->host_from = ORIGIN_CORE;
    }
}
