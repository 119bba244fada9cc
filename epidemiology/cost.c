#include "epidemiology/cost.h"

#include "base/time.h"
#include "base/vector.h"

#include <math.h>

double cohort_cost(const json_t *cohort, const struct prices *prices)
{
    const json_t *hourly = json_object_get(cohort, "hourly_price");
    if (prices->per_crash <= 0 && (prices->restart_time <= 0 || !json_is_number(hourly)))
        return NAN;
    return json_number_value(json_object_get(cohort, "crashes")) *
           (prices->per_crash + json_number_value(hourly) * prices->restart_time / HOUR);
}

struct costed {
    json_t *cohort;
    double cost; /* negative if unknown */
    size_t place;
};

static int by_cost(const void *first, const void *second)
{
    const struct costed *a = first, *b = second;
    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : COMPARE(a->place, b->place);
}

bool rank_by_cost(json_t *cohorts, const struct prices *prices)
{
    GUARD(vector_release) VECTOR(struct costed) ranks = {0};
    FOR_EACH_ITEM (cohort, cohorts) {
        double cost = cohort_cost(cohort, prices);
        json_object_set_new(cohort, "cost", isnan(cost) ? json_null() : json_real(round(cost * 1e4) / 1e4));
        size_t place = ranks.count;
        *vector_add(&ranks) = (struct costed){json_incref(cohort), isnan(cost) ? -1 : cost, place};
    }
    vector_sort(&ranks, by_cost);
    FOR_EACH (rank, &ranks)
        json_array_set_new(cohorts, (size_t)(rank - ranks.items), rank->cohort);
    return !ranks.count || ranks.items[0].cost >= 0;
}
