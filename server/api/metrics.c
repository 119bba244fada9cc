/* For monitoring: /healthz, and /metrics in Prometheus's text format. */
#include "base/text.h"
#include "base/unprintable.h"
#include "server/api/parts.h"
#include "server/api/routes.h"
#include "server/http/watchdog.h"
#include "server/work/readers.h"
#include "server/work/upload_pool.h"

#include <inttypes.h>

/* A query's last column is the value, and the others are labels. */
static const struct stored_gauge {
    const char *name, *help;
} GAUGES[] = {

    {"hosts", "Lives of hosts, by verdict."},
    {"suspect_host", "1 for each running host whose hardware is suspect."},
    {"failures", "Inputs that could not be read."},
    {"source_up", "1 if the source answered its last poll and its watch has not stopped."},
    {"source_last_good_poll_timestamp_seconds", "When the source last answered; 0 for never."},
    {"statistics_timestamp_seconds", "When the verdicts and factors were computed."},
    {"webhook_notices", "Notices for the webhook, by status."},
    {"database_bytes", "The size of the database."},
};

/* A restart would not mend a failing job, so that is no 503. Anybody may ask, and learns only the jobs'
 * names. */
void get_health(struct exchange *exchange)
{
    struct error error;

    if (!readers_probe(exchange->server->readers, &error)) {
        refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "the database cannot be read");
        return;
    }
    GUARD(json_decref) json_t *troubles = health_troubles(exchange->server->options->database);
    json_t *failing = json_array_size(troubles) ? json_array() : NULL;
    for (size_t i = 0; i < json_array_size(troubles); i++)
        json_array_append(failing, json_object_get(json_array_get(troubles, i), "job"));
    answer_json(exchange, MHD_HTTP_OK,
                json_pack("{ss so*}", "status", failing ? "degraded" : "ok", "failing", failing));
}

static void introduce(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP epicore_%s %s\n# TYPE epicore_%s %s\n", name, help, name, type);
}

static void append_label(struct buffer *out, const char *key, const char *value, bool first)
{
    buffer_printf(out, "%s%s=\"", first ? "{" : ",", key);
    for (size_t left = strlen(value), length; left; value += length, left -= length) {
        uint32_t character = 0;
        length = utf8_character(value, left, &character);
        if (character == '\\' || character == '"' || character == '\n')
            buffer_printf(out, "\\%c", character == '\n' ? 'n' : *value);
        else if (length && !is_unprintable(character))
            buffer_append(out, value, length);
        else
            buffer_append_text(out, "?");
        length = MAX(length, 1);
    }
    buffer_append_text(out, "\"");
}

static bool append_stored(struct buffer *out, struct store *store, const struct stored_gauge *gauge,
                          struct error *error)
{
    GUARD(free) char *name = must_format("api/metrics.sql:%s", gauge->name);
    struct query query = query_start(store, server_assets, name);
    int labels = sqlite3_column_count(query.statement) - 1;
    introduce(out, gauge->name, "gauge", gauge->help);
    while (query_next(&query)) {
        buffer_printf(out, "epicore_%s", gauge->name);
        for (int i = 0; i < labels; i++)
            append_label(out, sqlite3_column_name(query.statement, i), column_text(&query, i) ?: "", !i);
        buffer_printf(out, "%s %" PRId64 "\n", labels ? "}" : "", column_integer(&query, labels));
    }
    return query_finish(&query, error);
}

static bool append_counted(struct buffer *out, struct exchange *exchange, struct error *error)
{
    const struct counts *counts = exchange->table->counts;
    introduce(out, "crashes", "gauge", "Stored crashes, by mechanism.");
    for (size_t label = 1; label < counts[CRASH_LABEL].crashes.count; label++) {
        if (!crashes_with(&counts[CRASH_LABEL], label))
            continue;
        buffer_append_text(out, "epicore_crashes");
        append_label(out, "label", crash_text(exchange->table, CRASH_LABEL, label), true);
        buffer_printf(out, "} %" PRId64 "\n", crashes_with(&counts[CRASH_LABEL], label));
    }
    const uint8_t *states = cluster_states(&exchange->arena, exchange->table, exchange->reader, error);
    int64_t clusters[STATE_COUNT] = {0};
    for (size_t cluster = 1; states && cluster < counts[CRASH_CLUSTER].crashes.count; cluster++)
        clusters[states[cluster]] += crashes_with(&counts[CRASH_CLUSTER], cluster) > 0;
    introduce(out, "clusters", "gauge", "Clusters, by triage state.");
    for (enum cluster_state state = STATE_OPEN; state < STATE_COUNT; state++)
        buffer_printf(out, "epicore_clusters{state=\"%s\"} %" PRId64 "\n", cluster_state_name(state),
                      clusters[state]);
    return states != NULL;
}

static void append_single(struct buffer *out, const char *name, const char *type, const char *help,
                          int64_t value)
{
    introduce(out, name, type, help);
    buffer_printf(out, "epicore_%s %" PRId64 "\n", name, value);
}

static void append_own(struct buffer *out, struct server *server)
{
    introduce(out, "build_info", "gauge", "The version that is running.");
    buffer_append_text(out, "epicore_build_info{version=\"" EPICORE_VERSION "\"} 1\n");
    introduce(out, "http_responses_total", "counter", "Answers, by status.");
    for (int i = 0; i < STATUS_COUNT; i++)
        if (server->answers[i])
            buffer_printf(out, "epicore_http_responses_total{code=\"%d\"} %" PRId64 "\n", FIRST_STATUS + i,
                          (int64_t)server->answers[i]);
    introduce(out, "uploaded_crashes_total", "counter", "Uploaded crashes, by what became of them.");
    for (size_t i = 0; i < COUNT_OF(server->outcomes); i++)
        buffer_printf(out, "epicore_uploaded_crashes_total{outcome=\"%s\"} %" PRId64 "\n", OUTCOME_NAMES[i],
                      (int64_t)server->outcomes[i]);
    append_single(out, "received_bytes_total", "counter", "Bytes of requests' bodies.",
                  server->bytes_received);
    append_single(out, "connections", "gauge", "Open connections.",
                  (int64_t)watchdog_count(server->watchdog));
    append_single(out, "analysis_backlog", "gauge", "Uploads that wait for their analysis.",
                  (int64_t)upload_pool_backlog(server->upload_pool));
    append_single(out, "start_time_seconds", "gauge", "When the service started.", server->started / SECOND);
}

static void append_health(struct buffer *out, const struct server *server)
{
    GUARD(json_decref) json_t *troubles = health_troubles(server->options->database);
    introduce(out, "job_failing", "gauge", "1 if the job's last round failed, or the disk is nearly full.");
    for (enum service_job job = 0; job < JOB_COUNT; job++) {
        bool failing = false;
        for (size_t i = 0; i < json_array_size(troubles); i++)
            failing |= text_equal(json_member_text(json_array_get(troubles, i), "job"), job_name(job));
        buffer_printf(out, "epicore_job_failing{name=\"%s\"} %d\n", job_name(job), failing);
    }
    struct room room = health_room();
    if (!room.disk_size)
        return;
    introduce(out, "room_bytes", "gauge", "What the service keeps on its disk, by part.");
    for (enum room_part part = 0; part < ROOM_PART_COUNT; part++)
        buffer_printf(out, "epicore_room_bytes{part=\"%s\"} %" PRId64 "\n", room_part_name(part),
                      room.parts[part]);
    append_single(out, "disk_free_bytes", "gauge", "What is free on the database's disk.", room.disk_free);
    append_single(out, "disk_size_bytes", "gauge", "The size of the database's disk.", room.disk_size);
}

void get_metrics(struct exchange *exchange)
{
    GUARD(buffer_release) struct buffer out = {.limit = 64 * MIB};
    struct error error;
    if (!exchange_borrow_table(exchange))
        return;
    bool read = append_counted(&out, exchange, &error);
    for (size_t i = 0; read && i < COUNT_OF(GAUGES); i++)
        read = append_stored(&out, exchange->reader, &GAUGES[i], &error);
    if (!read) {
        answer_fault(exchange, &error);
        return;
    }
    append_own(&out, exchange->server);
    append_health(&out, exchange->server);
    answer_bytes(exchange, MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", out.data, out.size);
}
