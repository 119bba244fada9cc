/* Crashes gathered by cluster, host or label: the rows of a list. */
#pragma once

#include "epidemiology/table/members.h"

struct crash_group {
    uint32_t value, crashes;
    int64_t place;    /* for an order of the caller's own */
    const char *name; /* of a host that has no crashes, and so perhaps no number */
    /* These cost more, so groups_keep works them out for the groups that it keeps. */
    int64_t first, last; /* negative if no crash has a time */
    uint32_t spread;     /* its distinct hosts; for a host, its distinct clusters */
    uint32_t majority;   /* the label of most of its crashes, if there is one; for a release, the program */
};

/* A VECTOR, which remembers what it was made from. */
typedef struct {
    struct crash_group *items;
    size_t count, capacity;
    const struct crash_table *table;
    const member_list *members; /* NULL for a list that the caller made */
    enum crash_column column;
    member_list own; /* after groups_keep, the members of the groups that it kept, unless that is all */
} group_list;

void groups_release(group_list *groups);
#define groups_release_guard groups_release

/* In order of their values. Crashes without the column are left out. The caller releases the list, and keeps
 * the members until then. */
group_list groups_of(const struct crash_table *table, const member_list *members, enum crash_column column);

/* Sets each one's `first` and `last`. */
void groups_find_times(group_list *groups);

enum group_order { BY_CRASHES, BY_SPREAD, BY_LAST_SEEN, BY_FIRST_SEEN, BY_PLACE };

/* Sorts them, highest first unless `ascending`, and keeps `count` of them from place `from` on. */
void groups_keep(group_list *groups, enum group_order order, bool ascending, size_t from, size_t count);

/* For each value up to the column's highest, its place in the list plus one, or else 0. */
const uint32_t *group_places(struct arena *arena, const struct crash_table *table, const group_list *groups,
                             enum crash_column column);
/* The distinct values that each group's crashes have in a column, with a 0 after each group's. The caller
 * frees it. */
uint32_t *groups_distinct(const group_list *groups, enum crash_column column);
/* Sets each `place` by the alphabetical order of the names. */
void groups_place_by_name(const struct crash_table *table, group_list *groups);
