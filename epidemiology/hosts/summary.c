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

static json_t *names_json(const struct name_list *names)
{
    json_t *array = json_array();
    FOR_EACH (name, names)
        json_array_append_new(array, text_json(*name));
    return array;
}

static json_t *errors_json(const struct host_summary *host)
{
    if (!host->has_hardware_errors)
        return json_null();
    json_t *counts = json_object();
    for (size_t kind = 0; kind < REPORT_KINDS; kind++)
        count_member(counts, REPORT_KEYS[kind], host->hardware_errors[kind]);
    return counts;
}

json_t *host_to_json(const struct host_summary *host)
{
    json_t *reasons = json_array(), *evidence = json_array();
    FOR_EACH (reason, &host->reasons) {
        json_array_append_new(reasons, text_json(reason->text));
        json_array_append_new(evidence, names_json(&reason->crashes));
    }
    json_t *labels = host->labels ? json_loads(host->labels, 0, NULL) : NULL;
    return object_of((const struct json_member[]){
        {"host", text_json(host->name)},
        {"verdict", json_string(verdict_name(host->verdict))},
        {"cpu", host->cpu < 0 ? json_null() : json_integer(host->cpu)},
        {"since", time_json(host->since)},
        {"reasons", reasons},
        {"evidence", evidence},
        {"next_step", text_json(host->next_step)},
        {"too_little_data", json_boolean(host->too_little_data)},
        {"p", number_json(host->p)},
        {"crashes", json_integer(host->crashes)},
        {"rare_sites", json_integer(host->rare_sites)},
        {"expected_rare_sites", number_json(host->expected_rare_sites)},
        {"hardware_errors", errors_json(host)},
        {"physical_host", text_json(host->physical_host)},
        {"peers", names_json(&host->peers)},
        {"from", time_json(host->from)},
        {"until", time_json(host->until)},
        {"listed", json_boolean(host->listed)},
        {"cpu_model", text_json(host->cpu_model)},
        {"cpus", host->cpus ? json_integer(host->cpus) : json_null()},
        {"weight", number_json(host->weight)},
        {"labels", labels ? labels : json_object()},
        {"mark", text_json(host->mark)},
        {0},
    });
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
