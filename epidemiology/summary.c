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

static void write_ratio(struct buffer *out, struct rate_ratio ratio)
{
    write_real_member(out, "risk_ratio", ratio.estimate);
    write_interval_member(out, "interval", ratio.interval.low, ratio.interval.high);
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

static void write_factor(struct buffer *out, const struct factor_summary *factor)
{
    json_text_raw(out, "{");
    write_text_member(out, "dimension", factor->dimension);
    write_text_member(out, "value", factor->value);
    write_ratio(out, factor->ratio);
    write_real_member(out, "q", factor->q);
    write_count_member(out, "crashes", factor->crashes);
    write_count_member(out, "episodes", factor->episodes);
    write_count_member(out, "hosts", factor->hosts);
    write_real_member(out, "expected", factor->expected);
    write_text_member(out, "baseline", BASELINE_NAMES[factor->baseline]);
    write_flag_member(out, "explains_onset", factor->explains_onset);
    write_text_member(out, "travels_with", factor->travels_with);
    if (factor->baseline == BASELINE_SAME_HOST) {
        write_text_member(out, "title", factor->title);
        write_text_member(out, "direction", factor->low ? "low" : "high");
        write_count_member(out, "tested", factor->tested);
        write_real_member(out, "rate", factor->rate);
        write_real_member(out, "usual", factor->usual);
    }
    buffer_append_text(out, "}");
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

static void write_step(struct buffer *out, const struct step_summary *step)
{
    json_text_raw(out, "{");
    write_real_member(out, "per_day_before", step->per_day_before);
    write_real_member(out, "per_day_after", step->per_day_after);
    write_ratio(out, step->ratio);
    write_real_member(out, "q", step->q);
    write_time_member(out, "until", step->until);
    json_text_raw(out, "\"arrived\":[");
    for (size_t i = 0; i < step->arrivals; i++) {
        json_text_raw(out, "{");
        write_text_member(out, "dimension", step->arrived[i].dimension);
        write_text_member(out, "value", step->arrived[i].value);
        buffer_append_text(out, "}");
    }
    buffer_append_text(out, "]}");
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

static void write_names(struct buffer *out, const struct cohort_summary *cohort)
{
    if (cohort->id)
        write_text_member(out, "id", cohort->id);
    if (cohort->label)
        write_text_member(out, "label", cohort->label);
    if (cohort->id) {
        write_text_member(out, "signature", cohort->signature);
        write_text_member(out, "symbol", cohort->symbol);
    }
}

void cohort_write_json(const struct cohort_summary *cohort, struct buffer *out)
{
    json_text_raw(out, "{");
    write_names(out, cohort);
    write_count_member(out, "crashes", cohort->crashes);
    write_count_member(out, "episodes", cohort->episodes);
    write_count_member(out, "hosts", cohort->hosts);
    write_time_member(out, "first_seen", cohort->first_seen);
    write_time_member(out, "last_seen", cohort->last_seen);
    write_text_member(out, "baseline", BASELINE_NAMES[cohort->baseline]);
    write_text_member(out, "finding", cohort->finding);
    write_text_member(out, "pattern", cohort->pattern ? PATTERNS[cohort->pattern] : NULL);
    write_count_member(out, "on_suspect_hosts", cohort->on_suspect_hosts);
    write_count_member(out, "in_ci", cohort->in_ci);
    write_real_member(out, "hourly_price", cohort->hourly_price);
    write_time_member(out, "onset", cohort->onset);
    json_text_key(out, "step");
    if (cohort->onset == NO_TIME)
        json_text_raw(out, "null");
    else
        write_step(out, &cohort->step);
    json_text_raw(out, "\"factors\":[");
    FOR_EACH (factor, &cohort->factors)
        write_factor(out, factor);
    buffer_append_text(out, "]");
    if (cohort->id || !cohort->label)
        write_text_member(out, "split", cohort->split);
    buffer_append_text(out, "}");
}

json_t *cohort_to_json(const struct cohort_summary *cohort)
{
    GUARD(buffer_release) struct buffer text = {.limit = SIZE_MAX / 2};
    cohort_write_json(cohort, &text);
    return json_loadb(text.data, text.size, 0, NULL);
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
