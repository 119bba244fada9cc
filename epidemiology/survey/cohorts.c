/* A studied cohort, in JSON and in words. */
#include "epidemiology/survey/survey.h"

#include <inttypes.h>
#include <math.h>

/* With fewer episodes, the lack of a factor says nothing. */
enum { ENOUGH_EPISODES = 10, ENOUGH_MACHINES = 3, MOST_TOLD = 2 };

const struct population_group *commonest_group(struct cohort cohort, enum grouping grouping)
{
    /* Boyer and Moore's vote: exact for a majority, which one signature's label and symbol nearly always
     * have. */
    const struct population_group *leader = NULL;
    int64_t lead = 0;
    FOR_EACH (episode, &cohort) {
        prefetch_ahead(episode, cohort.items + cohort.count);
        const struct population_group *group = (*episode)->type->group[grouping];
        lead += group == leader ? (*episode)->crashes : -(int64_t)(*episode)->crashes;
        if (lead < 0) {
            leader = group;
            lead = -lead;
        }
    }
    return leader;
}

static json_t *interval_json(struct interval interval)
{
    return json_pack("[oo]", number_json(interval.low), number_json(interval.high));
}

json_t *factor_json(const struct factor *factor)
{
    const struct trait *cause = factor->travels_with;
    return object_of((const struct json_member[]){
        {"dimension", text_json(factor->dimension)},
        {"value", text_json(factor->value)},
        {"risk_ratio", number_json(factor->ratio.estimate)},
        {"interval", interval_json(factor->ratio.interval)},
        {"q", number_json(factor->q)},
        {"crashes", json_integer(factor->crashes)},
        {"episodes", json_integer(factor->episodes)},
        {"hosts", json_integer(factor->hosts)},
        {"expected", number_json(factor->expected)},
        {"baseline", json_string(factor->among ? baseline_name(factor->by_exposure) : "before the onset")},
        {"explains_onset", json_boolean(factor->explains_onset)},
        {"travels_with", cause ? json_sprintf("%s=%s", cause->dimension->name, cause->value) : json_null()},
        {0},
    });
}

static json_t *step_json(const struct onset *onset)
{
    json_t *arrived = json_array();
    for (size_t i = 0; i < onset->arrivals; i++)
        json_array_append_new(arrived, json_pack("{ss ss}", "dimension", onset->arrived[i]->dimension->name,
                                                 "value", onset->arrived[i]->value));
    return object_of((const struct json_member[]){
        {"per_day_before", number_json(onset->per_day_before)},
        {"per_day_after", number_json(onset->per_day_after)},
        {"risk_ratio", number_json(onset->ratio.estimate)},
        {"interval", interval_json(onset->ratio.interval)},
        {"q", number_json(onset->q)},
        {"until", time_json(onset->raised.until)},
        {"arrived", arrived},
        {0},
    });
}

static void tell_onset(struct buffer *text, const struct onset *onset)
{
    if (onset->per_day_before > 0)
        add_sentence(text, "The rate stepped up on %s, from %s to %s episodes a day",
                     date_of(onset->raised.since).text, rounded(onset->per_day_before).text,
                     rounded(onset->per_day_after).text);
    else
        add_sentence(text, "It began on %s, at %s episodes a day", date_of(onset->raised.since).text,
                     rounded(onset->per_day_after).text);
    for (size_t i = 0; i < onset->arrivals; i++)
        buffer_printf(text, "%s%s %s", i ? list_joint(i, onset->arrivals) : ", with the arrival of ",
                      onset->arrived[i]->dimension->name, onset->arrived[i]->value);
    buffer_append_text(text, ".");
    if (onset->raised.until != INT64_MAX)
        add_sentence(text, "It subsided on %s.", date_of(onset->raised.until).text);
}

static void tell_factor(struct buffer *text, const struct cohort_result *result, const struct factor *factor)
{
    bool infinite = isinf(factor->ratio.estimate);
    if (factor->crashes == result->crashes)
        add_sentence(text, "All");
    else
        add_sentence(text, "%u", factor->crashes);
    buffer_printf(text, " %s %s %s, where the risk is %s%s times that elsewhere%s.",
                  factor->machine ? "are on" : "have", factor->dimension, factor->value,
                  infinite ? "at least " : "",
                  rounded(infinite ? factor->ratio.interval.low : factor->ratio.estimate).text,
                  factor->by_exposure ? "" : " (if the other crashes show where the work is)");
    FOR_EACH (follower, &result->factors)
        if (factor->trait && follower->travels_with == factor->trait) {
            add_sentence(text, "The excess in %s %s only travels with that.", follower->dimension,
                         follower->value);
            break;
        }
}

/* The factors that say more than the program's name, and than the onset has. */
static bool is_worth_telling(const struct factor *factor)
{
    return !factor->travels_with && !factor->explains_onset &&
           (factor_is_place(factor) || factor->trait->dimension->kind == DIMENSION_MODULE);
}

/* Adds what its spread says, and names the pattern. */
static const char *tell_spread(struct buffer *text, const struct cohort_result *result,
                               const metric_factor_list *metrics, uint64_t on_suspects)
{
    size_t told = 0;
    if (2 * on_suspects > result->crashes) {
        if (on_suspects == result->crashes)
            add_sentence(text, "All are on suspect hardware.");
        else
            add_sentence(text, "%" PRIu64 " are on suspect hardware.", on_suspects);
        return "hardware";
    }
    FOR_EACH (factor, &result->factors)
        if (is_worth_telling(factor) && told++ < MOST_TOLD)
            tell_factor(text, result, factor);
    tell_metric_factors(text, metrics);
    if (told || metrics->count)
        return "factor";
    if (result->episodes >= ENOUGH_EPISODES && result->machines >= ENOUGH_MACHINES) {
        add_sentence(text, "No host, CPU model or place stands out, as is usual for a software bug.");
        return "fleet-wide";
    }
    if (result->episodes == 1 && result->crashes > 2) {
        add_sentence(text, "It is one crash loop.");
        return "crash loop";
    }
    if (!result->onset.found)
        add_sentence(text, "That is too little data to say what it goes with.");
    return NULL;
}

static void tell_size(struct buffer *text, const struct cohort_result *result, uint64_t in_ci)
{
    if (in_ci && in_ci == result->crashes) {
        add_sentence(text, "%s in CI.", counted(in_ci, "crash").text);
        return;
    }
    add_sentence(text, "%s on %s", counted(result->crashes - in_ci, "crash").text,
                 result->hosts || !result->crashes ? counted(result->hosts, "host").text : "unknown hosts");
    if (in_ci)
        buffer_printf(text, ", and %" PRIu64 " in CI", in_ci);
    buffer_append_text(text, ".");
}

void describe_cohort(struct survey *survey, struct cohort cohort, json_t *object)
{
    GUARD(cohort_result_release) struct cohort_result result = cohort_study(survey->bench, cohort);
    GUARD(vector_release) metric_factor_list metrics = test_metrics(survey->measurements, cohort);
    uint64_t on_suspects = 0, in_ci = 0;
    FOR_EACH (episode, &cohort) {
        on_suspects += on_suspect(survey->verdicts, *episode) ? (*episode)->crashes : 0;
        in_ci += (*episode)->ci_job ? (*episode)->crashes : 0;
    }
    json_t *factors = json_array();
    FOR_EACH (factor, &result.factors)
        json_array_append_new(factors, factor_json(factor));
    add_metric_factors(factors, &metrics);

    GUARD(buffer_release) struct buffer finding = {.limit = MIB};
    tell_size(&finding, &result, in_ci);
    if (result.onset.found)
        tell_onset(&finding, &result.onset);
    const char *pattern = tell_spread(&finding, &result, &metrics, on_suspects);

    json_object_update_new(object,
                           object_of((const struct json_member[]){
                               {"crashes", json_integer((json_int_t)result.crashes)},
                               {"episodes", json_integer((json_int_t)result.episodes)},
                               {"hosts", json_integer(result.hosts)},
                               {"first_seen", time_json(result.seen.since)},
                               {"last_seen", time_json(result.seen.until)},
                               {"baseline", json_string(baseline_name(survey->population->by_inventory))},
                               {"finding", text_json(buffer_text(&finding))},
                               {"pattern", text_json(pattern)},
                               {"on_suspect_hosts", json_integer((json_int_t)on_suspects)},
                               {"in_ci", json_integer((json_int_t)in_ci)},
                               {"hourly_price", number_json(result.hourly_price)},
                               {"onset", time_json(result.onset.found ? result.onset.raised.since : NO_TIME)},
                               {"step", result.onset.found ? step_json(&result.onset) : json_null()},
                               {"factors", factors},
                               {0},
                           }));
}
