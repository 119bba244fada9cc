#include "epidemiology/cohort/partition.h"

#include "base/system/large.h"

struct partition partition_by(const struct population *population, enum grouping grouping)
{
    size_t groups = population->groups[grouping].count, count = population->episodes.count;
    struct partition partition = {must_allocate(groups, sizeof(struct cohort)), groups,
                                  must_allocate_large(count, sizeof(struct episode *))};
    GUARD(free) uint32_t *group_of = must_allocate_large(count, sizeof *group_of);
    for (size_t i = 0; i < count; i++)
        group_of[i] = population->episodes.items[i].type->group[grouping]->index;
    for (size_t i = 0; i < count; i++)
        partition.cohorts[group_of[i]].count++;
    for (size_t i = 0, used = 0; i < groups; i++) {
        size_t size = partition.cohorts[i].count;
        partition.cohorts[i] = (struct cohort){partition.storage + used, 0};
        used += size;
    }
    for (size_t i = 0; i < count; i++) {
        struct cohort *cohort = &partition.cohorts[group_of[i]];
        cohort->items[cohort->count++] = &population->episodes.items[i];
    }
    return partition;
}

void partition_release(struct partition *partition)
{
    free(partition->cohorts);
    free(partition->storage);
}
