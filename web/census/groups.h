/* Crashes gathered by cluster, host or label: the rows of a list. */
#pragma once

#include "web/census/members.h"

struct group {
    uint32_t value;
    uint32_t label; /* that of most of its crashes, if one has a majority */
    uint32_t lead;  /* of that label over the others */
    uint32_t crashes;
    uint32_t spread;     /* its distinct hosts; for a host, its distinct clusters */
    int64_t place;       /* for an order of the caller's own */
    int64_t first, last; /* negative if no crash has a time */
    const char *name;    /* of a host that has no crashes, and so perhaps no number */
};
typedef VECTOR(struct group) group_list;

/* In order of arrival. Crashes without the trait are left out. The caller releases the list. */
group_list groups_of(const struct web_page *page, const member_list *members, enum trait trait);

enum group_order { BY_CRASHES, BY_SPREAD, BY_LAST_SEEN, BY_FIRST_SEEN, BY_PLACE };

/* Sorts them, highest first unless `ascending`, and keeps `count` of them from place `from` on. */
void groups_keep(group_list *groups, enum group_order order, bool ascending, size_t from, size_t count);

/* For each value up to the trait's highest, its place in the list plus one, or else 0. In the page's arena.
 */
const uint32_t *group_places(struct web_page *page, const group_list *groups, enum trait trait);
/* Sets each `place` by the alphabetical order of the names. */
void groups_place_by_name(struct web_page *page, group_list *groups);
