/* For how many host-hours each of two releases ran. docs/releases.md gives the method. */
#pragma once

#include "epidemiology/table/members.h"

enum release_side { OLD_RELEASE, NEW_RELEASE, RELEASE_SIDES };

struct release_pair {
    const char *names[RELEASE_SIDES];
    int64_t numbers[RELEASE_SIDES]; /* of those names; 0 for one that no crash has */
};

/* RELEASE_SIDES for a crash of neither. */
static inline enum release_side release_side_of(const struct release_pair *pair, const struct crash_row *row)
{
    uint32_t release = crash_value(row, CRASH_RELEASE);
    if (release && release == pair->numbers[OLD_RELEASE])
        return OLD_RELEASE;
    return release && release == pair->numbers[NEW_RELEASE] ? NEW_RELEASE : RELEASE_SIDES;
}

struct release_exposure {
    double hours[RELEASE_SIDES];
    bool by_inventory; /* it has hosts of both releases, so they are no estimate */
    bool has_fleet;    /* they are host-hours, and not plain hours */
};

/* Over the time that the members span, of the programs that have either release. It appends the members that
 * are of those releases to `compared`, which has room for all. */
MUST_CHECK bool release_exposure_of(struct store *store, const struct crash_table *table,
                                    const member_list *members, member_list *compared,
                                    const struct release_pair *pair, struct release_exposure *exposure,
                                    struct error *error);
