#include "schema/crashes/circumstances.h"

#include "schema/crashes/clusters.h"
#include "schema/crashes/decisions.h"
#include "schema/crashes/decoded.h"
#include "schema/crashes/intern.h"
#include "schema/crashes/releases.h"

#define START(name, ...) query_start(store, schema_assets, "crashes/circumstances.sql:" name, __VA_ARGS__)

const char *const CIRCUMSTANCES[] = {"time",      "host",      "cpu",      "cpu_model",
                                     "time_from", "host_from", "cpu_from", "cpu_model_from",
                                     "labels",    NULL};

/* A crash's row, as far as it is needed here. */
struct circumstance_row {
    struct membership member; /* its cluster is 0 if there is no such crash */
    struct maybe cpu;
    int64_t host, cpu_model, labels, release, build, modules;
};

static bool read_row(struct store *store, int64_t number, struct circumstance_row *row, struct error *error)
{
    struct query query = START("read", number);
    *row = (struct circumstance_row){0};
    if (query_next(&query)) {
        row->member = (struct membership){column_integer(&query, 0), column_integer(&query, 1),
                                          column_maybe(&query, 2)};
        row->cpu = column_maybe(&query, 3);
        int64_t *references[] = {&row->host,    &row->cpu_model, &row->labels,
                                 &row->release, &row->build,     &row->modules};
        for (size_t i = 0; i < COUNT_OF(references); i++)
            *references[i] = column_integer(&query, 4 + (int)i);
    }
    return query_finish(&query, error);
}

/* Applies the facts by the stored origins, and stores the new origins. */
static bool apply_by_origin(struct store *store, int64_t number, const struct facts *facts,
                            struct record *record, bool *changed, struct error *error)
{
    enum origin *origins[] = {&record->time_from, &record->host_from, &record->cpu_from,
                              &record->cpu_model_from};
    enum origin before[COUNT_OF(origins)] = {0};
    const char *words[COUNT_OF(origins)] = {0};
    struct query query = START("origins", number);
    bool has_row = query_next(&query);
    for (size_t i = 0; has_row && i < COUNT_OF(origins); i++) {
        words[i] = arena_copy(&record->arena, column_text(&query, (int)i));
        *origins[i] = before[i] = choice_named(ORIGIN_NAMES, words[i]);
    }
    if (!query_finish(&query, error))
        return false;
    facts_apply(facts, record);
    for (size_t i = 0; i < COUNT_OF(origins); i++) {
        if (*origins[i] != before[i]) {
            words[i] = ORIGIN_NAMES[*origins[i]];
            *changed = true;
        }
    }
    return !*changed ||
           query_run(START("set_origins", number, words[0], words[1], words[2], words[3]), error);
}

static bool has_field(const struct facts *facts)
{
    FOR_EACH (fact, &facts->list)
        if (fact_is_field(fact->key))
            return true;
    return false;
}

/* A label may name the release. */
static bool take_labels(struct store *store, struct record *record, struct circumstance_row *row,
                        struct error *error)
{
    int64_t before = row->labels;
    if (!intern_labels(store, record, &row->labels, error))
        return false;
    if (row->labels == before)
        return true;
    return decoded_name(store, row->build, &record->arena, &record->build_id, error) &&
           DECODED_APPEND(store, row->modules, MODULE_FIELDS, record, &record->modules, error) &&
           release_of(store, record, &row->release, error);
}

/* The record has only the labels and what the facts gave it. */
static bool take_from_record(struct store *store, struct record *record, struct circumstance_row *row,
                             struct error *error)
{
    if (record->time.known)
        row->member.time = record->time;
    if (record->cpu.known)
        row->cpu = record->cpu;
    if (record->host && !intern_name(store, record->host, &row->host, error))
        return false;
    if (record->cpu_model && !intern_name(store, record->cpu_model, &row->cpu_model, error))
        return false;
    return take_labels(store, record, row, error);
}

static bool is_same(struct maybe a, struct maybe b)
{
    return a.known == b.known && a.value == b.value;
}

/* A change of time or release can move a crash to another day, and can make it a regression. */
static bool write_all(struct store *store, int64_t number, const struct circumstance_row *before,
                      const struct circumstance_row *row, struct error *error)
{
    const struct membership *member = &row->member;
    struct sighting sighting = {number, row->build, row->modules, row->release, member->time};
    struct query query =
        START("set_all", number, row->cpu, row_reference(row->cpu_model), row_reference(row->labels),
              row_reference(row->host), member->time, row_reference(row->release));
    return query_run(query, error) && releases_note(store, &sighting, error) &&
           cluster_count(store, &before->member, member, error) &&
           decisions_follow(store, number, member->cluster, member->cluster, MOVED_BY_FACTS, error);
}

static bool write_row(struct store *store, int64_t number, const struct circumstance_row *before,
                      const struct circumstance_row *row, bool *changed, struct error *error)
{
    struct maybe model = row_reference(row->cpu_model), labels = row_reference(row->labels);
    bool has_moved = !is_same(row->member.time, before->member.time) || row->release != before->release;
    *changed |= has_moved || row->host != before->host || !is_same(row->cpu, before->cpu) ||
                row->cpu_model != before->cpu_model || row->labels != before->labels;
    if (!*changed)
        return true;
    if (has_moved)
        return write_all(store, number, before, row, error);
    if (row->host != before->host)
        return query_run(START("set_with_host", number, row->cpu, model, labels, row->host), error);
    return query_run(START("set_unindexed", number, row->cpu, model, labels), error);
}

bool crash_correct(struct store *store, int64_t number, const struct facts *facts, bool *changed,
                   struct error *error)
{
    GUARD(record_free) struct record *record = record_new();
    struct circumstance_row before;
    *changed = false;
    if (!read_row(store, number, &before, error))
        return false;
    if (!before.member.cluster)
        return true;
    decoded_refresh(store);
    if (!decoded_labels(store, before.labels, record, error))
        return false;
    if (!has_field(facts))
        facts_apply(facts, record);
    else if (!apply_by_origin(store, number, facts, record, changed, error))
        return false;
    struct circumstance_row row = before;
    if (!take_from_record(store, record, &row, error) ||
        !write_row(store, number, &before, &row, changed, error))
        return false;
    return !*changed || store_mark_changed(store, error);
}
