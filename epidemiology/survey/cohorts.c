/* A studied cohort, in figures and in words. */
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

static struct factor_summary summarize_factor(const struct factor *factor, struct arena *arena)
{
    const struct trait *cause = factor->travels_with;
    enum baseline baseline = factor->by_exposure ? BASELINE_INVENTORY : BASELINE_OTHER_CRASHES;
    return (struct factor_summary){
        factor->dimension,
        factor->value,
        factor->ratio,
        factor->q,
        factor->expected,
        factor->crashes,
        factor->episodes,
        factor->hosts,
        .baseline = factor->among ? baseline : BASELINE_BEFORE_ONSET,
        .explains_onset = factor->explains_onset,
        .travels_with = cause ? arena_format(arena, "%s=%s", cause->dimension->name, cause->value) : NULL};
}

static struct step_summary summarize_step(const struct onset *onset)
{
    struct step_summary step = {onset->per_day_before, onset->per_day_after,       onset->ratio, onset->q,
                                onset->raised.until,   .arrivals = onset->arrivals};
    for (size_t i = 0; i < onset->arrivals; i++)
        step.arrived[i] =
            (struct arrival_summary){onset->arrived[i]->dimension->name, onset->arrived[i]->value};
    return step;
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

/* That nothing stands out says less where the baseline is a part of the fleet. */
static void tell_narrow_baseline(struct buffer *text, const struct population *population,
                                 const struct cohort_result *result)
{
    uint64_t others = population->episodes.count - result->episodes;
    if (population->extent == EXTENT_UNKNOWN)
        add_sentence(text,
                     "The condition mixes when or where with what went wrong, so no comparison would be "
                     "fair. Join its terms on time, place and build to the rest with AND.");
    else if (others < ENOUGH_EPISODES)
        add_sentence(text,
                     "Too few other crashes are of the same time, place and build to compare them with.");
    else
        add_sentence(
            text, "Beside the other crashes of the same time, place and build, no host or place stands out.");
}

/* Adds what its spread says, and names the pattern. */
static enum pattern tell_spread(struct buffer *text, const struct population *population,
                                const struct cohort_result *result, const metric_factor_list *metrics)
{
    uint64_t on_suspects = result->on_suspects;
    size_t told = 0;
    if (2 * on_suspects > result->crashes) {
        if (on_suspects == result->crashes)
            add_sentence(text, "All are on suspect hardware.");
        else
            add_sentence(text, "%" PRIu64 " are on suspect hardware.", on_suspects);
        return PATTERN_HARDWARE;
    }
    FOR_EACH (factor, &result->factors)
        if (is_worth_telling(factor) && told++ < MOST_TOLD)
            tell_factor(text, result, factor);
    tell_metric_factors(text, metrics);
    if (told || metrics->count)
        return PATTERN_FACTOR;
    if (population->extent != EXTENT_FLEET && result->episodes >= ENOUGH_EPISODES) {
        tell_narrow_baseline(text, population, result);
        return PATTERN_UNKNOWN;
    }
    if (result->episodes >= ENOUGH_EPISODES && result->machines >= ENOUGH_MACHINES) {
        add_sentence(text, "No host, CPU model or place stands out, as is usual for a software bug.");
        return PATTERN_FLEET_WIDE;
    }
    if (result->episodes == 1 && result->crashes > 2) {
        add_sentence(text, "It is one crash loop.");
        return PATTERN_CRASH_LOOP;
    }
    if (!result->onset.found)
        add_sentence(text, "That is too little data to say what it goes with.");
    return PATTERN_UNKNOWN;
}

static void tell_size(struct buffer *text, const struct cohort_result *result)
{
    uint64_t in_ci = result->in_ci;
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

struct cohort_summary describe_cohort(struct survey *survey, struct cohort cohort, struct arena *arena)
{
    GUARD(cohort_result_release) struct cohort_result result = cohort_study(survey->bench, cohort);
    GUARD(vector_release) metric_factor_list metrics = test_metrics(survey->measurements, cohort);

    GUARD(buffer_release) struct buffer finding = {.limit = MIB};
    tell_size(&finding, &result);
    if (result.onset.found)
        tell_onset(&finding, &result.onset);
    enum pattern pattern = tell_spread(&finding, survey->population, &result, &metrics);

    struct cohort_summary summary = {
        .finding = arena_copy(arena, buffer_text(&finding)),
        .crashes = (int64_t)result.crashes,
        .episodes = (int64_t)result.episodes,
        .hosts = result.hosts,
        .on_suspect_hosts = (int64_t)result.on_suspects,
        .in_ci = (int64_t)result.in_ci,
        .first_seen = result.seen.until == NO_TIME ? NO_TIME : result.seen.since,
        .last_seen = result.seen.until,
        .onset = result.onset.found ? result.onset.raised.since : NO_TIME,
        .baseline = survey->population->by_inventory ? BASELINE_INVENTORY : BASELINE_OTHER_CRASHES,
        .pattern = pattern,
        .hourly_price = result.hourly_price,
        .step = summarize_step(&result.onset),
        .factors = {arena_allocate(arena, result.factors.count + metrics.count,
                                   sizeof(struct factor_summary))},
    };
    FOR_EACH (factor, &result.factors)
        summary.factors.items[summary.factors.count++] = summarize_factor(factor, arena);
    add_metric_factors(&summary, &metrics, arena);
    return summary;
}
