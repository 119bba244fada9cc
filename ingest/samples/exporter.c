#include "ingest/samples/exporter.h"

#include "base/text.h"
#include "schema/samples/devices.h"
#include "schema/samples/names.h"

#include <ctype.h>
#include <math.h>

#define BLANKS " \t"
enum { MOST_LABELS = 256 };

static const char *take_name(const char **at, struct arena *arena)
{
    const char *start = *at += strspn(*at, BLANKS);
    while (isalpha((unsigned char)**at) || **at == '_' || **at == ':' ||
           (*at > start && isdigit((unsigned char)**at)))
        ++*at;
    return *at > start ? arena_copy_span(arena, start, (size_t)(*at - start)) : NULL;
}

static bool take_mark(const char **at, char mark)
{
    const char *next = *at + strspn(*at, BLANKS);
    if (*next == mark)
        *at = next + 1;
    return *next == mark;
}

/* From after the opening quote. */
static const char *take_quoted(const char **at, struct arena *arena)
{
    const char *end = *at;
    while (*end && *end != '"')
        end += *end == '\\' && end[1] ? 2 : 1;
    char *text = arena_allocate(arena, (size_t)(end - *at) + 1, 1), *out = text;
    for (; *at < end; ++*at) {
        bool escaped = **at == '\\' && *at + 1 < end;
        *at += escaped;
        *out++ = (char)(escaped && **at == 'n' ? '\n' : **at);
    }
    return take_mark(at, '"') ? text : NULL;
}

static bool take_labels(const char **at, struct arena *arena, struct exported *exported)
{
    while (!take_mark(at, '}')) {
        const char *key = take_name(at, arena);
        const char *value = key && take_mark(at, '=') && take_mark(at, '"') ? take_quoted(at, arena) : NULL;
        if (!value || exported->labels.count == MOST_LABELS)
            return false;
        if (text_equal(key, "__name__"))
            exported->name = value;
        else
            *vector_add(&exported->labels) = (struct exported_label){key, value};
        take_mark(at, ',');
    }
    return true;
}

bool exported_parse(const char *line, struct arena *arena, struct exported *exported, struct error *error)
{
    char *end;
    exported->labels.count = 0;
    exported->time = 0;
    if (!(exported->name = take_name(&line, arena)))
        return failure(error, "not a sample, a time, pressure, RDMA counters or a line of node_exporter");
    if (take_mark(&line, '{') && !take_labels(&line, arena, exported))
        return failure(error, "the labels of %.200s are broken, or more than %d", exported->name,
                       MOST_LABELS);
    exported->value = strtod(line, &end);
    if (end == line || (*end && !strchr(BLANKS, *end)))
        return failure(error, "%.200s is not followed by a number", exported->name);
    /* An exemplar may follow. */
    char *time = text_trim(arena_copy_span(arena, end, strcspn(end, "#")));
    return !*time || time_parse(time, &exported->time, error);
}

const char *exported_label(const struct exported *exported, const char *key)
{
    FOR_EACH (label, &exported->labels)
        if (text_equal(label->key, key) && *label->value)
            return label->value;
    return NULL;
}

void learn_target_labels(const struct exported *exported, struct map *target_labels)
{
    if (text_equal(exported->name, BOOT_TIME_METRIC) || text_equal(exported->name, "up"))
        FOR_EACH (label, &exported->labels)
            map_add(target_labels, label->key, strlen(label->key))->value = target_labels;
}

static bool is_wanted(const struct sample_import *import, const struct exported *exported)
{
    if (!import->metrics && text_equal(exported->name, "node_interrupts_total"))
        return text_equal(exported_label(exported, "type"), "MCE");
    return !regexec(&import->wanted, exported->name, 0, NULL, 0) &&
           (import->metrics || !device_is_guest_end(exported_label(exported, "device")));
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct exported_label *)a)->key, ((const struct exported_label *)b)->key);
}

static bool names_the_target(const struct sample_import *import, const struct map *target_labels,
                             const char *key)
{
    return text_equal(key, "instance") || text_equal(key, "job") || text_equal(key, import->host_label) ||
           map_get(target_labels, key, strlen(key));
}

const char *exported_series(const struct sample_import *import, struct exported *exported,
                            const struct map *target_labels, struct arena *arena)
{
    if (!is_wanted(import, exported))
        return NULL;
    vector_sort(&exported->labels, by_key);
    /* The limit holds any line, so that sample_check refuses a long name and none is cut short. */
    GUARD(buffer_release) struct buffer series = {.limit = GIB};
    buffer_append_text(&series, exported->name);
    FOR_EACH (label, &exported->labels)
        if (*label->value && !names_the_target(import, target_labels, label->key))
            series_add_label(&series, label->key, label->value);
    return utf8_copy(arena, buffer_text(&series), series.size);
}

const char *boot_id_at(struct arena *arena, double boot_time)
{
    /* To the minute, since the kernel works it out afresh from two clocks, and it wavers. */
    return arena_format(arena, BOOT_BY_TIME "%.0f", floor(boot_time / 60) * 60);
}

const char *without_port(struct arena *arena, const char *instance)
{
    const char *colon = strrchr(instance, ':');
    bool bracketed = *instance == '[' && colon && colon[-1] == ']';
    if (!colon || !text_is_made_of(colon + 1, DECIMAL_DIGITS) ||
        (!bracketed && colon != strchr(instance, ':')))
        return instance;
    return arena_copy_span(arena, instance + bracketed, (size_t)(colon - instance) - (bracketed ? 2 : 0));
}
