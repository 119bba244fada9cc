/* Counters that are factors, in figures and in words. */

#include "epidemiology/history/wording.h"
#include "epidemiology/survey/survey.h"

enum { MOST_TOLD = 2 };

static struct factor_summary summarize_metric(const struct metric_factor *factor, struct arena *arena)
{
    const struct series *leader = factor->travels_with;
    return (struct factor_summary){
        "metric",
        factor->series->name,
        factor->ratio,
        factor->q,
        factor->expected,
        factor->crashes,
        factor->episodes,
        factor->hosts,
        BASELINE_SAME_HOST,
        .travels_with = leader ? arena_format(arena, "metric=%s", leader->name) : NULL,
        .title =
            arena_format(arena, "%s%s", factor->low ? "low " : "", series_title(arena, factor->series->name)),
        .low = factor->low,
        .tested = factor->among,
        .rate = factor->before,
        .usual = factor->usual};
}

static bool outranks(const struct factor_summary *other, const struct metric_factor *factor)
{
    if (other->explains_onset || other->baseline == BASELINE_SAME_HOST)
        return true;
    return !other->travels_with && !factor_names_the_program(other) &&
           (factor->travels_with || other->q <= factor->q);
}

void add_metric_factors(struct cohort_summary *summary, const metric_factor_list *metrics,
                        struct arena *arena)
{
    struct factor_summary *place = summary->factors.items;
    FOR_EACH (factor, metrics) {
        struct factor_summary *end = summary->factors.items + summary->factors.count++;
        while (place < end && outranks(place, factor))
            place++;
        memmove(place + 1, place, (size_t)(end - place) * sizeof *place);
        *place = summarize_metric(factor, arena);
    }
}

void tell_metric_factors(struct buffer *text, const metric_factor_list *metrics)
{
    GUARD(arena_release) struct arena arena = {0};
    for (size_t i = 0; i < MIN(metrics->count, MOST_TOLD) && !metrics->items[i].travels_with; i++) {
        const struct metric_factor *factor = &metrics->items[i];
        add_sentence(
            text,
            "It follows %s%s: before %u of %u episodes with host history, that was in the host's %s %.0f%%, "
            "typically at %s against a usual %s.",
            factor->low ? "low " : "", series_title(&arena, factor->series->name), factor->episodes,
            factor->among, factor->low ? "lowest" : "highest", 100 * factor->share,
            level_text(factor->series, factor->before).text, level_text(factor->series, factor->usual).text);
    }
}
