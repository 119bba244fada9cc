#include "epidemiology/cohort/partition.h"

struct partition partition_by(const struct population *population, enum grouping grouping)
{
    size_t groups = population->groups[grouping].count;
    struct partition partition = {must_allocate(groups, sizeof(struct cohort)), groups,
                                  must_allocate(population->episodes.count, sizeof(struct episode *))};
    FOR_EACH (episode, &population->episodes)
        partition.cohorts[episode->type->group[grouping]->index].count++;
    for (size_t i = 0, used = 0; i < groups; i++) {
        size_t size = partition.cohorts[i].count;
        partition.cohorts[i] = (struct cohort){partition.storage + used, 0};
        used += size;
    }
    FOR_EACH (episode, &population->episodes) {
        struct cohort *cohort = &partition.cohorts[episode->type->group[grouping]->index];
        cohort->items[cohort->count++] = episode;
    }
    return partition;
}

void partition_release(struct partition *partition)
{
    free(partition->cohorts);
    free(partition->storage);
}
