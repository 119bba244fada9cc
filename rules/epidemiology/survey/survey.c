#include "rules/epidemiology/survey/survey.h"

struct survey *survey_new(struct store *store, const struct population_options *options, struct error *error)
{
    struct population *population = population_load(store, options, error);
    if (!population)
        return NULL;
    GUARD(survey_free) struct survey *survey = NEW(struct survey);
    *survey = (struct survey){population, verdicts_new(population), workbench_new(population)};
    bool only_counted = options->keep_crashes && !options->where;
    if (!only_counted &&
        !(survey->measurements = measurements_new(store, population, options->where != NULL, error)))
        return NULL;
    return TAKE(survey);
}

void survey_free(struct survey *survey)
{
    if (!survey)
        return;
    measurements_free(survey->measurements);
    workbench_free(survey->bench);
    verdicts_free(survey->verdicts);
    population_free(survey->population);
    free(survey);
}
