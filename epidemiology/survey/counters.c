/* Counters that are factors, in JSON and in words. */
#include "base/text.h"
#include "epidemiology/history/wording.h"
#include "epidemiology/survey/survey.h"

enum { MOST_TOLD = 2 };

static json_t *metric_json(const struct metric_factor *factor)
{
    GUARD(arena_release) struct arena arena = {0};
    const struct series *leader = factor->travels_with;
    json_t *object = factor_json(&(struct factor){
        "metric", factor->series->name, .ratio = factor->ratio, .q = factor->q, .expected = factor->expected,
        .episodes = factor->episodes, .crashes = factor->crashes, .hosts = factor->hosts});
    json_t *own = object_of((const struct json_member[]){
        {"baseline", json_string("same host")},
        {"travels_with", text_json(leader ? arena_format(&arena, "metric=%s", leader->name) : NULL)},
        {"title", text_json(arena_format(&arena, "%s%s", factor->low ? "low " : "",
                                         series_title(&arena, factor->series->name)))},
        {"direction", json_string(factor->low ? "low" : "high")},
        {"tested", json_integer(factor->among)},
        {"rate", number_json(factor->before)},
        {"usual", number_json(factor->usual)},
        {0},
    });
    json_object_update_new(object, own);
    return object;
}

static bool outranks(const json_t *other, const struct metric_factor *factor)
{
    const char *dimension = json_member_text(other, "dimension");
    if (json_is_true(json_object_get(other, "explains_onset")) ||
        text_equal(json_member_text(other, "baseline"), "same host"))
        return true;
    return !json_member_text(other, "travels_with") && !text_equal(dimension, "program") &&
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
