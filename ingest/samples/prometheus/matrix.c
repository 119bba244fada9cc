/* A range selector gives the real samples and their times. query_range would repeat a dead host's last one.
 */
#include "base/text.h"
#include "ingest/samples/prometheus/prometheus.h"
#include "net/url.h"
#include "schema/samples/devices.h"
#include "schema/samples/names.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

struct matrix {
    struct sample_import *import;
    const char *host, *nodename;
    struct arena arena;
    struct exported exported;
    struct map target_labels;
    struct map scrapes; /* the times at which the target gave `nodename` */
};

static void matrix_release_guard(struct matrix *matrix)
{
    vector_release(&matrix->exported.labels);
    map_release(&matrix->target_labels);
    map_release(&matrix->scrapes);
    arena_release(&matrix->arena);
}

static struct exported *labels_of(struct matrix *matrix, const json_t *series)
{
    json_t *labels = json_object_get(series, "metric");
    matrix->exported.name = json_member_text(labels, "__name__") ?: "";
    matrix->exported.labels.count = 0;
    FOR_EACH_KEY (key, value, labels)
        if (json_is_string(value) && strcmp(key, "__name__"))
            *vector_add(&matrix->exported.labels) = (struct exported_label){key, json_string_value(value)};
    return &matrix->exported;
}

static int64_t time_of(const json_t *point)
{
    double seconds = json_number_value(json_array_get(point, 0));
    return fabs(seconds) < 1e12 ? llround(seconds * 1000) * 1000 : 0;
}

static void learn(struct matrix *matrix, const json_t *series)
{
    const struct exported *exported = labels_of(matrix, series);
    learn_target_labels(exported, &matrix->target_labels);
    const char *nodename =
        text_equal(exported->name, UNAME_METRIC) ? exported_label(exported, "nodename") : NULL;
    if (!nodename || !matrix->nodename || strcasecmp(nodename, matrix->nodename))
        return;
    const json_t *points = json_object_get(series, "values");
    for (size_t i = 0; i < json_array_size(points); i++)
        map_add(&matrix->scrapes, &(int64_t){time_of(json_array_get(points, i))}, sizeof(int64_t))->value =
            matrix;
}

static void add_series(struct matrix *matrix, const json_t *series)
{
    struct exported *exported = labels_of(matrix, series);
    const char *name = exported_series(matrix->import, exported, &matrix->target_labels, &matrix->arena);
    bool is_boot = text_equal(exported->name, BOOT_TIME_METRIC);
    const json_t *points = json_object_get(series, "values");
    for (size_t i = 0; (name || is_boot) && i < json_array_size(points); i++) {
        const json_t *point = json_array_get(points, i);
        struct metric metric = {name, strtod(json_string_value(json_array_get(point, 1)) ?: "NaN", NULL)};
        struct sample sample = {matrix->host, time_of(point),
                                is_boot ? boot_id_at(&matrix->arena, metric.value) : NULL,
                                .metrics = {&metric, name != NULL}};
        struct error reason;
        if (!isfinite(metric.value) ||
            (matrix->nodename && !map_get(&matrix->scrapes, &sample.time, sizeof sample.time)))
            continue;
        if (!sample_batch_add(&matrix->import->batch, &sample, &reason)) {
            import_refuse(matrix->import, "%s: %s", matrix->host, reason.message);
            return;
        }
    }
}

/* `others` is more matchers, each followed by a comma. */
static const char *query_for(struct arena *arena, const struct prometheus *server, const char *names,
                             const char *others, const char *target, int64_t since, int64_t until)
{
    GUARD(buffer_release) struct buffer selector = {.limit = MIB};
    buffer_append_text(&selector, "{__name__=~");
    series_append_quoted(&selector, names);
    buffer_printf(&selector, ",%s%s=", others, server->label);
    series_append_quoted(&selector, target);
    buffer_printf(&selector, "}[%" PRId64 "s]", (until - since) / SECOND);
    return arena_format(arena, "query=%s&time=%" PRId64 ".999", url_encode(arena, buffer_text(&selector), ""),
                        until / SECOND - 1);
}

static void add_answer(struct matrix *matrix, const json_t *data, int64_t since)
{
    json_t *result = json_object_get(data, "result");
    FOR_EACH_ITEM (series, result) {
        /* Before version 3, a range holds both of its ends. */
        json_t *points = json_object_get(series, "values");
        if (json_array_size(points) && time_of(json_array_get(points, 0)) < since)
            json_array_remove(points, 0);
        learn(matrix, series);
    }
    FOR_EACH_ITEM (series, result)
        add_series(matrix, series);
}

bool prometheus_fetch(struct prometheus *server, const char *host, const char *target, const char *nodename,
                      int64_t since, int64_t until, struct error *error)
{
    struct sample_import *import = server->import;
    GUARD(matrix_release) struct matrix matrix = {import, host, nodename};
    const char *names = arena_format(&matrix.arena, "up|" BOOT_TIME_METRIC "|" UNAME_METRIC "|%s",
                                     import->metrics ? import->metrics : USUAL_METRICS);
    const char *others = import->metrics ? ""
                                         : arena_format(&matrix.arena, "device!~\"%s\",",
                                                        guest_ends_expression(&matrix.arena));
    /* Interrupts have a series for each CPU and line, so they are asked for apart. */
    const char *queries[] = {
        query_for(&matrix.arena, server, names, others, target, since, until),
        query_for(&matrix.arena, server, "node_interrupts_total", "type=\"MCE\",", target, since, until)};
    for (size_t i = 0; i < (import->metrics ? 1 : COUNT_OF(queries)); i++) {
        GUARD(json_decref) json_t *data = prometheus_get(server, "query", queries[i], error);
        if (!data)
            return false;
        add_answer(&matrix, data, since);
    }
    return sample_import_flush_if_full(import, error);
}
