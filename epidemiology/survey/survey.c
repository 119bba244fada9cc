#include "epidemiology/survey/survey.h"

#include "base/system/parallel.h"

static void judge_or_count(void *context, size_t job, UNUSED size_t thread)
{
    struct survey *survey = context;
    if (job == 0)
        survey->verdicts = verdicts_new(survey->population);
    else
        population_count_traits(survey->population);
}

struct survey *survey_new(struct store *store, struct population *population, struct error *error)
{
    population_prepare(population);
    GUARD(survey_free) struct survey *survey = NEW(struct survey);
    *survey = (struct survey){population, .bench = workbench_new(population)};
    parallel_for(2, judge_or_count, survey);
    FOR_EACH (episode, &population->episodes)
        episode->on_suspect = on_suspect(survey->verdicts, episode);
    return verdicts_name_crashes(survey->verdicts, store, error) ? TAKE(survey) : NULL;
}

bool survey_measure(struct survey *survey, struct store *store, bool selected_only, struct error *error)
{
    survey->measurements = measurements_new(store, survey->population, selected_only, error);
    return survey->measurements != NULL;
}

void survey_release(struct survey *survey)
{
    measurements_free(survey->measurements);
    workbench_free(survey->bench);
    verdicts_free(survey->verdicts);
    population_free(survey->population);
}

void survey_free(struct survey *survey)
{
    if (survey)
        survey_release(survey);
    free(survey);
}
