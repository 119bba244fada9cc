#include "web/census/groups.h"

#include "web/census/ranking.h"

static void add_member(struct group *group, const struct crash_row *member)
{
    group->crashes++;
    if (!group->lead)
        group->label = member->traits[TRAIT_LABEL];
    group->lead += group->label == member->traits[TRAIT_LABEL] ? 1 : (uint32_t)-1;
    if (member->time >= 0 && (group->first < 0 || member->time < group->first))
        group->first = member->time;
    group->last = MAX(group->last, member->time);
}

struct pair {
    uint32_t group, other;
};

/* With the pairs laid out group by group, one mark for each value tells whether this group has met it. */
static void count_spread(group_list *groups, const struct pair *pairs, size_t count, size_t highest)
{
    GUARD(free) uint32_t *ends = must_allocate(groups->count + 1, sizeof *ends);
    GUARD(free) uint32_t *others = must_resize(NULL, count + 1, sizeof *others);
    GUARD(free) uint32_t *met_by = must_allocate(highest + 1, sizeof *met_by);
    for (size_t i = 0; i < groups->count; i++)
        ends[i + 1] = ends[i] + groups->items[i].crashes;
    for (size_t i = 0; i < count; i++)
        others[ends[pairs[i].group]++] = pairs[i].other;
    for (uint32_t i = 0, at = 0; i < groups->count; i++)
        for (met_by[0] = i + 1; at < ends[i]; at++) {
            groups->items[i].spread += met_by[others[at]] != i + 1;
            met_by[others[at]] = i + 1;
        }
}

group_list groups_of(const struct web_page *page, const member_list *members, enum trait trait)
{
    const uint32_t *highest = page->website->census.highest;
    enum trait other = trait == TRAIT_HOST ? TRAIT_CLUSTER : TRAIT_HOST;
    GUARD(free) uint32_t *places = must_allocate(highest[trait] + 1UL, sizeof *places);
    GUARD(free) struct pair *pairs = must_resize(NULL, members->count + 1, sizeof *pairs);
    group_list groups = {0};
    size_t count = 0;
    FOR_EACH_MEMBER (member, members) {
        uint32_t value = member->traits[trait];
        if (!value)
            continue;
        if (!places[value]) {
            *vector_add(&groups) = (struct group){.value = value, .first = -1, .last = -1};
            places[value] = (uint32_t)groups.count;
        }
        add_member(&groups.items[places[value] - 1], member);
        pairs[count++] = (struct pair){places[value] - 1, member->traits[other]};
    }
    count_spread(&groups, pairs, count, highest[other]);
    return groups;
}

/* What is unknown comes last, whichever way the list runs. */
static int64_t key_of(const struct group *group, enum group_order order, bool ascending)
{
    int64_t key = order == BY_CRASHES      ? group->crashes
                  : order == BY_SPREAD     ? group->spread
                  : order == BY_LAST_SEEN  ? group->last
                  : order == BY_FIRST_SEEN ? group->first
                                           : group->place;
    return key < 0 ? INT64_MAX : ascending ? key : -key;
}

void groups_keep(group_list *groups, enum group_order order, bool ascending, size_t from, size_t count)
{
    GUARD(free) struct rank *ranks = must_resize(NULL, groups->count + 1, sizeof *ranks);
    for (uint32_t i = 0; i < groups->count; i++)
        ranks[i] = (struct rank){key_of(&groups->items[i], order, ascending), ~groups->items[i].crashes, i};
    from = MIN(from, groups->count);
    size_t until = from + MIN(count, groups->count - from);
    rank_part(ranks, groups->count, from, until);
    group_list kept = {0};
    for (size_t i = from; i < until; i++)
        *vector_add(&kept) = groups->items[ranks[i].index];
    vector_release(groups);
    *groups = kept;
}

const uint32_t *group_places(struct web_page *page, const group_list *groups, enum trait trait)
{
    uint32_t *places =
        arena_allocate(page->arena, page->website->census.highest[trait] + 1UL, sizeof *places);
    FOR_EACH (group, groups)
        if (group->value)
            places[group->value] = (uint32_t)(group - groups->items) + 1;
    return places;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(((const struct group *)a)->name, ((const struct group *)b)->name);
}

void groups_place_by_name(struct web_page *page, group_list *groups)
{
    FOR_EACH (group, groups)
        if (!group->name && !(group->name = page_name_text(page, group->value)))
            group->name = "";
    vector_sort(groups, by_name);
    FOR_EACH (group, groups)
        group->place = group - groups->items;
}
