#include "epidemiology/table/groups.h"

#include "epidemiology/table/ranking.h"

group_list groups_of(const struct crash_table *table, const member_list *members, enum crash_column column)
{
    GUARD(free) uint32_t *crashes = count_values(table, members, column);
    group_list groups = {.table = table, .members = members, .column = column};
    for (uint32_t value = 1; value < column_size(table, column); value++)
        groups.capacity += crashes[value] != 0;
    groups.items = must_resize(NULL, ++groups.capacity, sizeof *groups.items);
    for (uint32_t value = 1; value < column_size(table, column); value++)
        if (crashes[value])
            groups.items[groups.count++] =
                (struct crash_group){value, crashes[value], .first = -1, .last = -1};
    return groups;
}

void groups_release(group_list *groups)
{
    vector_release(&groups->own);
    vector_release(groups);
}

struct time_span {
    uint64_t first; /* a time that is unknown wraps around, and is never the least */
    int64_t last;
};

void groups_find_times(group_list *groups)
{
    GUARD(free)
    struct time_span *spans = must_allocate(column_size(groups->table, groups->column), sizeof *spans);
    FOR_EACH (group, groups)
        spans[group->value] = (struct time_span){UINT64_MAX, -1};
    FOR_EACH_MEMBER (member, groups->members) {
        struct time_span *span = &spans[crash_value(member, groups->column)];
        int64_t time = time_of(member);
        *span = (struct time_span){MIN(span->first, (uint64_t)time), MAX(span->last, time)};
    }
    FOR_EACH (group, groups)
        if (group->value) {
            group->first = (int64_t)spans[group->value].first;
            group->last = spans[group->value].last;
        }
}

/* A column of each group's crashes, group by group from cell `start` on. Cell 0 takes the crashes of no
 * group. */
static uint32_t *lay_out(const group_list *groups, enum crash_column column, size_t start)
{
    size_t total = start;
    enum crash_column grouped = groups->column;
    GUARD(free) uint32_t *next = must_allocate(column_size(groups->table, grouped), sizeof *next);
    FOR_EACH (group, groups)
        if (group->value) {
            next[group->value] = (uint32_t)total;
            total += group->crashes;
        }
    uint32_t *values = must_allocate(total, sizeof *values);
    FOR_EACH_MEMBER (member, groups->members) {
        uint32_t *place = &next[crash_value(member, grouped)], at = *place;
        values[at] = crash_value(member, column);
        *place = at + (at != 0);
    }
    return values;
}

uint32_t *groups_distinct(const group_list *groups, enum crash_column column)
{
    uint32_t *values = lay_out(groups, column, groups->count + 1), *kept = values;
    GUARD(free) uint32_t *met_by = must_allocate(column_size(groups->table, column), sizeof *met_by);
    const uint32_t *next = values + groups->count + 1;
    FOR_EACH (group, groups) {
        uint32_t mark = group->value;
        met_by[0] = mark;
        for (const uint32_t *end = next + group->crashes; next < end; next++) {
            uint32_t value = *kept = *next;
            kept += met_by[value] != mark;
            met_by[value] = mark;
        }
        *kept++ = 0;
    }
    return values;
}

static void count_spreads(group_list *groups)
{
    GUARD(free)
    uint32_t *values = groups_distinct(groups, groups->column == CRASH_HOST ? CRASH_CLUSTER : CRASH_HOST);
    const uint32_t *value = values;
    FOR_EACH (group, groups) {
        const uint32_t *first = value;
        while (*value++) {
        }
        group->spread = (uint32_t)(value - first - 1);
    }
}

/* What is unknown comes last, whichever way the list runs. */
static int64_t key_of(const struct crash_group *group, enum group_order order, bool ascending)
{
    const int64_t keys[] = {[BY_CRASHES] = group->crashes,
                            [BY_SPREAD] = group->spread,
                            [BY_LAST_SEEN] = group->last,
                            [BY_FIRST_SEEN] = group->first,
                            [BY_PLACE] = group->place};
    if (keys[order] < 0)
        return INT64_MAX;
    return ascending ? keys[order] : -keys[order];
}

/* Among equals the larger comes first, and clusters of one size come in the order of their ids. */
static uint32_t tie_of(const group_list *groups, const struct crash_group *group, enum group_order order)
{
    if (order != BY_CRASHES || groups->column != CRASH_CLUSTER)
        return ~group->crashes;
    const char *id = table_cluster_id(groups->table, group->value);
    uint32_t start = 0;
    for (int i = 0; i < 8 && id[i]; i++)
        start = start << 4 | (uint32_t)((id[i] & 15) + 9 * (id[i] >> 6));
    return start;
}

static void fill_places(const group_list *groups, uint32_t *places)
{
    FOR_EACH (group, groups)
        if (group->value)
            places[group->value] = (uint32_t)(group - groups->items) + 1;
}

/* `places` is as group_places gives it. */
static void keep_own_members(group_list *groups, const uint32_t *places)
{
    size_t crashes = 0;
    FOR_EACH (group, groups)
        crashes += group->crashes;
    if (crashes == groups->members->count)
        return;
    member_list own = members_with_room(crashes);
    FOR_EACH_MEMBER (member, groups->members)
        members_offer(&own, member, places[crash_value(member, groups->column)] != 0);
    groups->own = own;
}

/* One pass finds their times, and their majorities by Boyer and Moore's vote. Which way a vote goes cannot be
 * guessed, so it has no branch. */
static void find_times_and_majorities(group_list *groups, const member_list *members, const uint32_t *places)
{
    enum crash_column column = groups->column, voted = column == CRASH_RELEASE ? CRASH_PROGRAM : CRASH_LABEL;
    GUARD(free) uint32_t *leads = must_allocate(groups->count, sizeof *leads);
    struct crash_group *items = groups->items;
    FOR_EACH (group, groups)
        group->first = group->last = -1;
    FOR_EACH_MEMBER (member, members) {
        size_t place = places[crash_value(member, column)] - 1;
        struct crash_group *group = &items[place];
        int64_t time = time_of(member);
        group->first = (int64_t)MIN((uint64_t)group->first, (uint64_t)time);
        group->last = MAX(group->last, time);
        uint32_t vote = crash_value(member, voted), is_open = -(uint32_t)!leads[place];
        uint32_t leader = (vote & is_open) | (group->majority & ~is_open);
        group->majority = leader;
        leads[place] += 2 * (leader == vote) - 1;
    }
}

/* Works out what their order has not needed. */
static void describe(group_list *groups, enum group_order order)
{
    GUARD(free)
    uint32_t *places = must_allocate(column_size(groups->table, groups->column), sizeof *places);
    fill_places(groups, places);
    keep_own_members(groups, places);
    group_list narrowed = *groups;
    if (groups->own.items)
        narrowed.members = &groups->own;
    find_times_and_majorities(groups, narrowed.members, places);
    if (order != BY_SPREAD)
        count_spreads(&narrowed);
}

void groups_keep(group_list *groups, enum group_order order, bool ascending, size_t from, size_t count)
{
    if (order == BY_SPREAD && groups->members)
        count_spreads(groups);
    if ((order == BY_FIRST_SEEN || order == BY_LAST_SEEN) && groups->members)
        groups_find_times(groups);
    from = MIN(from, groups->count);
    GUARD(shortlist_release) struct shortlist best = {.until = from + MIN(count, groups->count - from)};
    for (uint32_t i = 0; i < groups->count; i++) {
        struct rank rank = {key_of(&groups->items[i], order, ascending), 0, i};
        if (!shortlist_wants(&best, rank))
            continue;
        rank.tie = tie_of(groups, &groups->items[i], order);
        shortlist_offer(&best, rank);
    }
    shortlist_finish(&best, from);
    group_list kept = {.table = groups->table, .members = groups->members, .column = groups->column};
    FOR_EACH (rank, &best.ranks)
        *vector_add(&kept) = groups->items[rank->index];
    groups_release(groups);
    *groups = kept;
    if (groups->members)
        describe(groups, order);
}

const uint32_t *group_places(struct arena *arena, const struct crash_table *table, const group_list *groups,
                             enum crash_column column)
{
    uint32_t *places = arena_allocate(arena, column_size(table, column), sizeof *places);
    fill_places(groups, places);
    return places;
}

struct named {
    const char *name;
    struct crash_group *group;
};

static int by_name(const void *a, const void *b)
{
    const struct named *first = a, *second = b;
    int order = strverscmp(first->name, second->name);
    return order ? order : COMPARE(first->group, second->group);
}

void groups_place_by_name(const struct crash_table *table, group_list *groups)
{
    GUARD(vector_release) VECTOR(struct named) names = {0};
    FOR_EACH (group, groups)
        *vector_add(&names) =
            (struct named){group->value ? text_numbered(&table->names, group->value) : group->name, group};
    vector_sort(&names, by_name);
    FOR_EACH (each, &names)
        each->group->place = each - names.items;
}
