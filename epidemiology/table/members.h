/* Some of a table's crashes. */
#pragma once

#include "base/arena.h"
#include "epidemiology/table/table.h"
#include "epidemiology/window.h"

/* Rows of a table, in its order. The caller releases each list. */
typedef VECTOR(const struct crash_row *) member_list;

// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name
#define FOR_EACH_MEMBER(member, members)                                                         \
    for (const struct crash_row *const *                                                         \
             member##_at = (members)->items,                                                     \
            *const *member##_end = member##_at ? member##_at + (members)->count : NULL, *member; \
         member##_at != member##_end && (member = *member##_at); member##_at++)
// NOLINTEND(bugprone-macro-parentheses)

/* An empty list that can take this many rows. */
member_list members_with_room(size_t count);
/* Adds to such a list, with no branch for the CPU to guess. */
static inline void members_offer(member_list *members, const struct crash_row *row, bool wanted)
{
    members->items[members->count] = row;
    members->count += wanted;
}

/* Unless the window is ALL_TIME, crashes without a time are left out. */
member_list members_within(const struct crash_table *table, struct window window);
void members_keep_within(member_list *members, struct window window);
/* None for the value 0. */
member_list members_with(const struct crash_table *table, enum crash_column column, int64_t value);

/* A set of a column's values. */
struct value_set {
    enum crash_column column;
    bool *has;
    size_t size;
};
struct value_set value_set_new(struct arena *arena, const struct crash_table *table,
                               enum crash_column column);
void value_set_add(struct value_set *set, int64_t value);

static inline bool value_set_matches(const struct value_set *set, const struct crash_row *row)
{
    return set->has[crash_value(row, set->column)];
}

member_list members_in(const struct crash_table *table, const struct value_set *set);
/* Keeps those that are in any of the sets, of which there is at least one. */
void members_keep(member_list *members, const struct value_set *sets, size_t count);

/* How many have each value of a column, below column_size. The caller frees it. */
uint32_t *count_values(const struct crash_table *table, const member_list *members, enum crash_column column);

static inline bool is_later(const struct crash_row *a, const struct crash_row *b)
{
    if (time_of(a) != time_of(b))
        return time_of(a) > time_of(b);
    return crash_value(a, CRASH_NUMBER) > crash_value(b, CRASH_NUMBER);
}
