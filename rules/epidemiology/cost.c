#include "rules/epidemiology/cost.h"

#include "base/time.h"

#include <math.h>

double cohort_cost(const json_t *cohort, const struct prices *prices)
{
    const json_t *hourly = json_object_get(cohort, "hourly_price");
    if (prices->per_crash <= 0 && (prices->restart_time <= 0 || !json_is_number(hourly)))
        return NAN;
    return json_number_value(json_object_get(cohort, "crashes")) *
           (prices->per_crash + json_number_value(hourly) * prices->restart_time / HOUR);
}
