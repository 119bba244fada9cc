#include "epidemiology/summary.h"

#include "base/text.h"
#include "epidemiology/words.h"

#include <math.h>

const char *const BASELINE_NAMES[] = {"other crashes", "inventory", "before the onset", "same host", NULL};
static const char *const PATTERNS[] = {"", "hardware", "factor", "fleet-wide", "crash loop", NULL};
const char *const FINDING_NAMES[] = {"split",  "hardware",   "known-issue", "onset",
                                     "factor", "fleet-wide", NULL};

bool factor_names_the_program(const struct factor_summary *factor)
{
    return text_equal(factor->dimension, "program") || text_equal(factor->dimension, "build_id");
}

bool refers_to(const struct references *references, const char *name)
{
    FOR_EACH (held, references)
        if (text_equal(*held, name))
            return true;
    return false;
}

void refer_to(struct references *references, const char *name)
{
    if (name && references->count < MOST_REFERENCES && !refers_to(references, name))
        references->items[references->count++] = name;
}

void overview_release(struct overview *overview)
{
    vector_release(&overview->findings);
}

static json_t *interval_json(struct interval interval)
{
    return json_pack("[oo]", number_json(interval.low), number_json(interval.high));
}

/* JSON has no infinity, so null stands for it. */
static double ratio_in(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : INFINITY;
}

static struct rate_ratio ratio_from_json(const json_t *json)
{
    const json_t *ends = json_object_get(json, "interval");
    return (struct rate_ratio){ratio_in(json_object_get(json, "risk_ratio")),
                               {ratio_in(json_array_get(ends, 0)), ratio_in(json_array_get(ends, 1))}};
}

static json_t *factor_to_json(const struct factor_summary *factor)
{
    json_t *json = object_of((const struct json_member[]){
        {"dimension", text_json(factor->dimension)},
        {"value", text_json(factor->value)},
        {"risk_ratio", number_json(factor->ratio.estimate)},
        {"interval", interval_json(factor->ratio.interval)},
        {"q", number_json(factor->q)},
        {"crashes", json_integer(factor->crashes)},
        {"episodes", json_integer(factor->episodes)},
        {"hosts", json_integer(factor->hosts)},
        {"expected", number_json(factor->expected)},
        {"baseline", json_string(BASELINE_NAMES[factor->baseline])},
        {"explains_onset", json_boolean(factor->explains_onset)},
        {"travels_with", text_json(factor->travels_with)},
        {0},
    });
    if (factor->baseline == BASELINE_SAME_HOST)
        json_object_update_new(json, json_pack("{so ss sI so so}", "title", text_json(factor->title),
                                               "direction", factor->low ? "low" : "high", "tested",
                                               (json_int_t)factor->tested, "rate", number_json(factor->rate),
                                               "usual", number_json(factor->usual)));
    return json;
}

static struct factor_summary factor_from_json(const json_t *json)
{
    return (struct factor_summary){
        .dimension = json_member_text(json, "dimension"),
        .value = json_member_text(json, "value"),
        .ratio = ratio_from_json(json),
        .q = real_at(json, "q"),
        .expected = real_at(json, "expected"),
        .crashes = count_at(json, "crashes"),
        .episodes = count_at(json, "episodes"),
        .hosts = count_at(json, "hosts"),
        .baseline = choice_named(BASELINE_NAMES, json_member_text(json, "baseline")),
        .explains_onset = json_is_true(json_object_get(json, "explains_onset")),
        .travels_with = json_member_text(json, "travels_with"),
        .title = json_member_text(json, "title"),
        .low = text_equal(json_member_text(json, "direction"), "low"),
        .tested = count_at(json, "tested"),
        .rate = real_at(json, "rate"),
        .usual = real_at(json, "usual"),
    };
}

static json_t *step_to_json(const struct step_summary *step)
{
    json_t *arrived = json_array();
    for (size_t i = 0; i < step->arrivals; i++)
        json_array_append_new(arrived, json_pack("{ss ss}", "dimension", step->arrived[i].dimension, "value",
                                                 step->arrived[i].value));
    return object_of((const struct json_member[]){
        {"per_day_before", number_json(step->per_day_before)},
        {"per_day_after", number_json(step->per_day_after)},
        {"risk_ratio", number_json(step->ratio.estimate)},
        {"interval", interval_json(step->ratio.interval)},
        {"q", number_json(step->q)},
        {"until", time_json(step->until)},
        {"arrived", arrived},
        {0},
    });
}

static struct step_summary step_from_json(const json_t *json)
{
    struct step_summary step = {real_at(json, "per_day_before"), real_at(json, "per_day_after"),
                                ratio_from_json(json), real_at(json, "q"), moment_at(json, "until")};
    for (const json_t *arrival; step.arrivals < MOST_ARRIVALS &&
                                (arrival = json_array_get(json_object_get(json, "arrived"), step.arrivals));)
        step.arrived[step.arrivals++] = (struct arrival_summary){json_member_text(arrival, "dimension"),
                                                                 json_member_text(arrival, "value")};
    return step;
}

json_t *cohort_to_json(const struct cohort_summary *cohort)
{
    json_t *factors = json_array();
    FOR_EACH (factor, &cohort->factors)
        json_array_append_new(factors, factor_to_json(factor));
    /* A NULL value leaves the member out. */
    return object_of((const struct json_member[]){
        {"id", cohort->id ? text_json(cohort->id) : NULL},
        {"label", cohort->label ? text_json(cohort->label) : NULL},
        {"signature", cohort->id ? text_json(cohort->signature) : NULL},
        {"symbol", cohort->id ? text_json(cohort->symbol) : NULL},
        {"crashes", json_integer(cohort->crashes)},
        {"episodes", json_integer(cohort->episodes)},
        {"hosts", json_integer(cohort->hosts)},
        {"first_seen", time_json(cohort->first_seen)},
        {"last_seen", time_json(cohort->last_seen)},
        {"baseline", json_string(BASELINE_NAMES[cohort->baseline])},
        {"finding", text_json(cohort->finding)},
        {"pattern", text_json(cohort->pattern ? PATTERNS[cohort->pattern] : NULL)},
        {"on_suspect_hosts", json_integer(cohort->on_suspect_hosts)},
        {"in_ci", json_integer(cohort->in_ci)},
        {"hourly_price", number_json(cohort->hourly_price)},
        {"onset", time_json(cohort->onset)},
        {"step", cohort->onset == NO_TIME ? json_null() : step_to_json(&cohort->step)},
        {"factors", factors},
        {"split", cohort->id || !cohort->label ? text_json(cohort->split) : NULL},
        {0},
    });
}

struct cohort_summary cohort_from_json(struct arena *arena, const json_t *json)
{
    const json_t *factors = json_object_get(json, "factors");
    struct cohort_summary cohort = {
        .id = json_member_text(json, "id"),
        .signature = json_member_text(json, "signature"),
        .symbol = json_member_text(json, "symbol"),
        .label = json_member_text(json, "label"),
        .finding = json_member_text(json, "finding"),
        .split = json_member_text(json, "split"),
        .crashes = count_at(json, "crashes"),
        .episodes = count_at(json, "episodes"),
        .hosts = count_at(json, "hosts"),
        .on_suspect_hosts = count_at(json, "on_suspect_hosts"),
        .in_ci = count_at(json, "in_ci"),
        .first_seen = moment_at(json, "first_seen"),
        .last_seen = moment_at(json, "last_seen"),
        .onset = moment_at(json, "onset"),
        .baseline = choice_named(BASELINE_NAMES, json_member_text(json, "baseline")),
        .pattern = choice_named(PATTERNS, json_member_text(json, "pattern")),
        .hourly_price = real_at(json, "hourly_price"),
        .step = step_from_json(json_object_get(json, "step")),
        .factors = {arena_allocate(arena, json_array_size(factors), sizeof(struct factor_summary))},
    };
    FOR_EACH_ITEM (factor, factors)
        cohort.factors.items[cohort.factors.count++] = factor_from_json(factor);
    return cohort;
}

static json_t *references_to_json(const struct references *references)
{
    json_t *names = json_array();
    FOR_EACH (name, references)
        json_array_append_new(names, text_json(*name));
    return names;
}

static struct references references_at(const json_t *json, const char *key)
{
    struct references references = {0};
    FOR_EACH_ITEM (name, json_object_get(json, key))
        refer_to(&references, json_string_value(name));
    return references;
}

json_t *overview_to_json(const struct overview *overview)
{
    json_t *findings = json_array();
    FOR_EACH (finding, &overview->findings)
        json_array_append_new(findings, object_of((const struct json_member[]){
                                            {"kind", json_string(FINDING_NAMES[finding->kind])},
                                            {"title", text_json(finding->title)},
                                            {"text", text_json(finding->text)},
                                            {"clusters", references_to_json(&finding->clusters)},
                                            {"labels", references_to_json(&finding->labels)},
                                            {"hosts", references_to_json(&finding->hosts)},
                                            {"symbol", finding->symbol ? text_json(finding->symbol) : NULL},
                                            {0},
                                        }));
    return object_of((const struct json_member[]){
        {"as_of", time_json(overview->as_of)},
        {"baseline", json_string(BASELINE_NAMES[overview->baseline])},
        {"baseline_note", text_json(overview->baseline_note)},
        {"crashes", json_integer(overview->crashes)},
        {"hosts", json_integer(overview->hosts)},
        {"in_ci", json_integer(overview->in_ci)},
        {"suspects", json_integer(overview->suspects)},
        {"watched", json_integer(overview->watched)},
        {"too_little_data", json_boolean(overview->too_little_data)},
        {"findings", findings},
        {0},
    });
}

struct overview overview_from_json(const json_t *json)
{
    struct overview overview = {
        .as_of = moment_at(json, "as_of"),
        .baseline = choice_named(BASELINE_NAMES, json_member_text(json, "baseline")),
        .baseline_note = json_member_text(json, "baseline_note"),
        .crashes = count_at(json, "crashes"),
        .hosts = count_at(json, "hosts"),
        .in_ci = count_at(json, "in_ci"),
        .suspects = count_at(json, "suspects"),
        .watched = count_at(json, "watched"),
        .too_little_data = json_is_true(json_object_get(json, "too_little_data")),
    };
    FOR_EACH_ITEM (finding, json_object_get(json, "findings"))
        *vector_add(&overview.findings) = (struct fleet_finding){
            .kind = choice_named(FINDING_NAMES, json_member_text(finding, "kind")),
            .title = json_member_text(finding, "title"),
            .text = json_member_text(finding, "text"),
            .clusters = references_at(finding, "clusters"),
            .labels = references_at(finding, "labels"),
            .hosts = references_at(finding, "hosts"),
            .symbol = json_member_text(finding, "symbol"),
        };
    return overview;
}
