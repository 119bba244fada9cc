#include "base/text.h"
#include "rules/epidemiology/history/wording.h"
#include "rules/epidemiology/survey/survey.h"

enum { MOST_TOLD = 2 };

static json_t *metric_json(const struct metric_factor *factor)
{
    GUARD(arena_release) struct arena arena = {0};
    const struct series *leader = factor->travels_with;
    return object_of((const struct member[]){
        {"dimension", json_string("metric")},
        {"value", text_json(factor->series->name)},
        {"risk_ratio", number_json(factor->ratio.estimate)},
        {"interval", interval_json(factor->ratio.interval)},
        {"q", number_json(factor->q)},
        {"crashes", json_integer(factor->crashes)},
        {"episodes", json_integer(factor->episodes)},
        {"hosts", json_integer(factor->hosts)},
        {"expected", number_json(factor->expected)},
        {"baseline", json_string("same host")},
        {"explains_onset", json_false()},
        {"travels_with", text_json(leader ? arena_format(&arena, "metric=%s", leader->name) : NULL)},
        {"title", text_json(arena_format(&arena, "%s%s", factor->low ? "low " : "",
                                         series_title(&arena, factor->series->name)))},
        {"direction", json_string(factor->low ? "low" : "high")},
        {"tested", json_integer(factor->among)},
        {"rate", number_json(factor->before)},
        {"usual", number_json(factor->usual)},
        {0},
    });
}

static bool outranks(const json_t *other, const struct metric_factor *factor)
{
    const char *dimension = member_text(other, "dimension");
    if (json_is_true(json_object_get(other, "explains_onset")) ||
        text_equal(member_text(other, "baseline"), "same host"))
        return true;
    return !member_text(other, "travels_with") && !text_equal(dimension, "program") &&
           !text_equal(dimension, "build_id") &&
           (factor->travels_with || member_number(other, "q") <= factor->q);
}

void add_metric_factors(json_t *factors, const metric_factor_list *metrics)
{
    size_t place = 0;
    FOR_EACH (factor, metrics) {
        while (place < json_array_size(factors) && outranks(json_array_get(factors, place), factor))
            place++;
        json_array_insert_new(factors, place, metric_json(factor));
    }
}

void tell_metric_factors(struct buffer *text, const metric_factor_list *metrics)
{
    GUARD(arena_release) struct arena arena = {0};
    for (size_t i = 0; i < MIN(metrics->count, MOST_TOLD) && !metrics->items[i].travels_with; i++) {
        const struct metric_factor *factor = &metrics->items[i];
        add_sentence(text,
                     "It follows %s%s: before %u of %u separate crashes, that was in the host's %s %.0f%%, "
                     "typically at %s against a usual %s.",
                     factor->low ? "low " : "", series_title(&arena, factor->series->name), factor->episodes,
                     factor->among, factor->low ? "lowest" : "highest", 100 * factor->share,
                     level_text(factor->series, factor->before).text,
                     level_text(factor->series, factor->usual).text);
    }
}
