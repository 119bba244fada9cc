#include "epidemiology/hosts/summary.h"

#include "epidemiology/words.h"

const char *const VERDICT_NAMES[] = {"ok", "watch", "drained", "suspect", NULL};
static const char *const REPORT_KEYS[REPORT_KINDS] = {"corrected", "uncorrected", "machine_checks"};

enum verdict verdict_named(const char *word)
{
    return choice_named(VERDICT_NAMES, word);
}

enum report_kind report_kind_named(const char *word)
{
    return choice_named((const char *const[]){"corrected", "uncorrected", "machine-check", NULL}, word);
}

const char *verdict_in_words(const struct host_summary *host)
{
    if (host->verdict == VERDICT_DRAINED)
        return "drained, was suspect";
    if (host->verdict == VERDICT_SUSPECT && !host->alive)
        return "ended, was suspect";
    if (host->verdict == VERDICT_OK && host->too_little_data)
        return "too little data";
    return verdict_name(host->verdict);
}

static void write_names(struct buffer *out, const struct name_list *names)
{
    json_text_raw(out, "[");
    FOR_EACH (name, names)
        json_text_stored_string(out, *name);
    buffer_append_text(out, "]");
}

static void write_reasons(struct buffer *out, const struct host_summary *host)
{
    json_text_raw(out, "\"reasons\":[");
    FOR_EACH (reason, &host->reasons)
        json_text_stored_string(out, reason->text);
    buffer_append_text(out, "],\"evidence\":[");
    FOR_EACH (reason, &host->reasons)
        write_names(out, &reason->crashes);
    buffer_append_text(out, "]");
}

static void write_errors(struct buffer *out, const struct host_summary *host)
{
    json_text_key(out, "hardware_errors");
    if (!host->has_hardware_errors) {
        json_text_raw(out, "null");
        return;
    }
    json_text_raw(out, "{");
    for (size_t kind = 0; kind < REPORT_KINDS; kind++)
        write_count_member(out, REPORT_KEYS[kind], host->hardware_errors[kind]);
    buffer_append_text(out, "}");
}

void host_write_json(const struct host_summary *host, struct buffer *out)
{
    json_text_raw(out, "{");
    write_text_member(out, "host", host->name);
    write_text_member(out, "verdict", verdict_name(host->verdict));
    json_text_key(out, "cpu");
    json_text_number(out, FIELD_INTEGER, (struct maybe){host->cpu, host->cpu >= 0});
    write_time_member(out, "since", host->since);
    write_reasons(out, host);
    write_text_member(out, "next_step", host->next_step);
    write_flag_member(out, "too_little_data", host->too_little_data);
    write_real_member(out, "p", host->p);
    write_count_member(out, "crashes", host->crashes);
    write_count_member(out, "rare_sites", host->rare_sites);
    write_real_member(out, "expected_rare_sites", host->expected_rare_sites);
    write_errors(out, host);
    write_text_member(out, "physical_host", host->physical_host);
    json_text_key(out, "peers");
    write_names(out, &host->peers);
    write_time_member(out, "from", host->from);
    write_time_member(out, "until", host->until);
    write_flag_member(out, "listed", host->listed);
    write_text_member(out, "cpu_model", host->cpu_model);
    json_text_key(out, "cpus");
    json_text_number(out, FIELD_INTEGER, (struct maybe){host->cpus, host->cpus != 0});
    write_real_member(out, "weight", host->weight);
    json_text_key(out, "labels");
    json_text_raw(out, host->labels ?: "{}");
    write_text_member(out, "mark", host->mark);
    buffer_append_text(out, "}");
}

static struct name_list names_in(struct arena *arena, const json_t *array)
{
    struct name_list names = {arena_allocate(arena, json_array_size(array), sizeof(char *))};
    for (; names.count < json_array_size(array); names.count++)
        names.items[names.count] = json_string_value(json_array_get(array, names.count));
    return names;
}

enum verdict verdict_in_json(const json_t *json)
{
    return verdict_named(json_member_text(json, "verdict"));
}

struct host_summary host_from_json(struct arena *arena, const json_t *json)
{
    const json_t *cpu = json_object_get(json, "cpu"), *errors = json_object_get(json, "hardware_errors");
    const json_t *reasons = json_object_get(json, "reasons"), *evidence = json_object_get(json, "evidence");
    GUARD(free) char *labels = json_dumps(json_object_get(json, "labels"), JSON_COMPACT);
    struct host_summary host = {
        .name = json_member_text(json, "host"),
        .physical_host = json_member_text(json, "physical_host"),
        .verdict = verdict_in_json(json),
        .too_little_data = json_is_true(json_object_get(json, "too_little_data")),
        .cpu = json_is_integer(cpu) ? (int32_t)json_integer_value(cpu) : -1,
        .since = moment_at(json, "since"),
        .p = real_at(json, "p"),
        .reasons = {arena_allocate(arena, json_array_size(reasons), sizeof(struct host_reason)),
                    json_array_size(reasons)},
        .next_step = json_member_text(json, "next_step"),
        .crashes = count_at(json, "crashes"),
        .rare_sites = count_at(json, "rare_sites"),
        .expected_rare_sites = real_at(json, "expected_rare_sites"),
        .has_hardware_errors = json_is_object(errors),
        .peers = names_in(arena, json_object_get(json, "peers")),
        .listed = json_is_true(json_object_get(json, "listed")),
        .alive = json_is_true(json_object_get(json, "alive")),
        .from = moment_at(json, "from"),
        .until = moment_at(json, "until"),
        .cpu_model = json_member_text(json, "cpu_model"),
        .cpus = count_at(json, "cpus"),
        .weight = real_at(json, "weight"),
        .labels = arena_copy(arena, labels),
        .mark = json_member_text(json, "mark"),
    };
    for (size_t i = 0; i < host.reasons.count; i++)
        host.reasons.items[i] = (struct host_reason){json_string_value(json_array_get(reasons, i)),
                                                     names_in(arena, json_array_get(evidence, i))};
    for (size_t kind = 0; kind < REPORT_KINDS; kind++)
        host.hardware_errors[kind] = count_at(errors, REPORT_KEYS[kind]);
    return host;
}
