#include "ingest/samples/readings.h"

#include "base/text.h"

#include <math.h>

static const char *const ABOUT_THE_READING[] = {BOOT_TIME_METRIC, UNAME_METRIC, TIME_METRIC, NULL};

static void count_outcome(struct readings *readings, size_t line, bool good, const struct error *reason)
{
    readings->taken += good;
    readings->refused += !good;
    if (!good)
        import_refuse(readings->import, "%s:%zu: %s", readings->name, line, reason->message);
}

static bool place_reading(struct readings *readings, struct error *error)
{
    struct sample *reading = &readings->reading;
    reading->host = reading->host ?: readings->host ?: readings->nodename;
    reading->time = reading->time ? reading->time : readings->stated_time;
    readings->stated_time = 0;
    if (!reading->host)
        return failure(error, "nothing names the host; pass --host, or --path-pattern '{host}/*'");
    if (reading->time)
        return true;
    if (readings->time_used)
        return failure(error, "another reading, with no time of its own; save 'date -u' before each one, and "
                              "several pressure files with 'grep . /proc/pressure/*'");
    readings->time_used = true;
    readings->import->by_file_time += !readings->time;
    reading->time = readings->time ? readings->time : readings->file_time;
    return true;
}

void readings_finish(struct readings *readings)
{
    struct error reason;
    if (readings->reading.metrics.count)
        count_outcome(readings, readings->first_line,
                      place_reading(readings, &reason) &&
                          sample_batch_add(&readings->import->batch, &readings->reading, &reason),
                      &reason);
    sample_release(&readings->reading);
    readings->reading = (struct sample){0};
    readings->nodename = NULL;
    map_release(&readings->names);
    arena_release(&readings->arena);
}

/* Begins the next reading if this one has had the name. */
static void meet(struct readings *readings, const char *name)
{
    if (map_get(&readings->names, name, strlen(name)))
        readings_finish(readings);
    if (!readings->names.count)
        readings->first_line = readings->line;
    if (readings->names.count <= SAMPLE_MOST_METRICS)
        map_add(&readings->names, name, strlen(name))->value = readings;
}

static void add_part(struct readings *readings, const struct sample *part)
{
    FOR_EACH (metric, &part->metrics) {
        meet(readings, metric->name);
        if (readings->reading.metrics.count <= SAMPLE_MOST_METRICS)
            sample_add(&readings->reading, arena_copy(&readings->arena, metric->name), metric->value);
    }
}

static void state_time(struct readings *readings, int64_t time)
{
    if (time != readings->stated_time)
        readings_finish(readings);
    readings->stated_time = time;
    *readings->link = '\0';
}

static bool take_time(struct readings *readings, const char *text, size_t length)
{
    int64_t time;
    char *line = arena_copy_span(&readings->scratch, text, length);
    line[strcspn(line, "]")] = '\0';
    if (strpbrk(line, "_{=") || !time_parse(text_trim(line), &time, NULL))
        return false;
    state_time(readings, time);
    return true;
}

/* A line that has its own time stands alone, as those of a federation or a dump do. */
static bool take_dated(struct readings *readings, const char *host, struct sample *part, struct error *error)
{
    const struct exported *exported = &readings->exported;
    part->host = host ? host : readings->host;
    part->time = exported->time;
    if (text_equal(exported->name, BOOT_TIME_METRIC))
        part->boot_id = boot_id_at(&readings->scratch, exported->value);
    if (!part->metrics.count && !part->boot_id)
        return true;
    if (!part->host)
        return failure(error, "nothing names the host; pass --host, or --host-label");
    readings->taken++;
    return sample_batch_add(&readings->import->batch, part, error);
}

static void learn_about_reading(struct readings *readings, const struct exported *exported)
{
    if (text_equal(exported->name, UNAME_METRIC))
        readings->nodename = arena_copy(&readings->arena, exported_label(exported, "nodename"));
    if (text_equal(exported->name, BOOT_TIME_METRIC))
        readings->reading.boot_id = boot_id_at(&readings->arena, exported->value);
    if (text_equal(exported->name, TIME_METRIC) && fabs(exported->value) < 1e12)
        readings->reading.time = llround(exported->value * SECOND);
}

static bool take_exported(struct readings *readings, const char *line, struct error *error)
{
    struct exported *exported = &readings->exported;
    struct sample *reading = &readings->reading;
    if (!exported_parse(line, &readings->scratch, exported, error))
        return false;
    learn_target_labels(exported, &readings->target_labels);
    GUARD(sample_release) struct sample part = {0};
    const char *series =
        exported_series(readings->import, exported, &readings->target_labels, &readings->scratch);
    if (series && isfinite(exported->value))
        sample_add(&part, series, exported->value);
    const char *host = exported_label(exported, readings->import->host_label ?: "instance");
    host = host ? without_port(&readings->scratch, host) : NULL;
    if (exported->time)
        return take_dated(readings, host, &part, error);

    if (host && reading->host && strcmp(host, reading->host)) {
        int64_t shared_time = readings->stated_time;
        readings_finish(readings);
        readings->stated_time = shared_time;
    }
    add_part(readings, &part);
    if (!series && text_among(exported->name, ABOUT_THE_READING))
        meet(readings, exported->name);
    if (host && !reading->host)
        reading->host = arena_copy(&readings->arena, host);
    learn_about_reading(readings, exported);
    return true;
}

/* `grep` puts the file's name before each line, and `ts` the time. */
static bool take_pressure(struct readings *readings, const char *line, const char *start, struct sample *part,
                          struct error *error)
{
    size_t length = (size_t)(start - line);
    if (length && start[-1] == ':')
        snprintf(readings->source, sizeof readings->source, "%.*s", (int)length - 1, line);
    else if (length && !take_time(readings, line, length))
        return failure(error, "what comes before '%.4s' is neither a file's name nor a time", start);
    return read_pressure_line(readings, start, part, error);
}

static bool take_line(struct readings *readings, const char *line, struct error *error)
{
    GUARD(sample_release) struct sample part = {0};
    const char *pressure = strstr(line, "some avg10=") ?: strstr(line, "full avg10=");
    if (*line == '#' || text_starts_with(line, "node_"))
        *readings->link = '\0';
    if (*line == '#') {
        take_time(readings, line + 1, strlen(line + 1));
        return true;
    }
    if (text_starts_with(line, "==> ") && text_ends_with(line, " <==")) {
        snprintf(readings->source, sizeof readings->source, "%.*s", MAX((int)strlen(line) - 8, 0), line + 4);
        return true;
    }
    if (!*line || (!pressure && take_time(readings, line, strlen(line))))
        return true;
    if (!pressure && !*readings->link && !text_starts_with(line, "link "))
        return take_exported(readings, line, error);
    if (pressure ? !take_pressure(readings, line, pressure, &part, error)
                 : !read_rdma_line(readings, line, &part, error))
        return false;
    add_part(readings, &part);
    return true;
}

void readings_take_line(struct readings *readings, const char *text)
{
    struct error reason;
    if (!take_line(readings, text_trim(arena_copy(&readings->scratch, text)), &reason))
        count_outcome(readings, readings->line, false, &reason);
    arena_release(&readings->scratch);
}

static bool take_object(struct readings *readings, const char *text, size_t size, struct error *error)
{
    GUARD(json_decref) json_t *object = sample_json_load(text, size, error);
    GUARD(sample_release) struct sample part = {0};
    if (!object)
        return false;
    if (json_object_get(object, "ifname")) {
        if (!read_rdma_object(readings, object, &part, error))
            return false;
        add_part(readings, &part);
        return true;
    }
    if (!sample_from_json(object, &(struct sample){readings->host, readings->time}, &readings->scratch, &part,
                          error))
        return false;
    readings->taken++;
    return sample_batch_add(&readings->import->batch, &part, error);
}

void readings_take_object(struct readings *readings, const char *text, size_t size)
{
    struct error reason;
    if (!take_object(readings, text, size, &reason))
        count_outcome(readings, readings->line, false, &reason);
    arena_release(&readings->scratch);
}

void readings_release(struct readings *readings)
{
    sample_release(&readings->reading);
    vector_release(&readings->exported.labels);
    map_release(&readings->names);
    map_release(&readings->target_labels);
    arena_release(&readings->arena);
    arena_release(&readings->scratch);
}
