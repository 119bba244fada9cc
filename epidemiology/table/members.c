#include "epidemiology/table/members.h"

member_list members_with_room(size_t count)
{
    return (member_list){must_resize(NULL, count + 1, sizeof(struct crash_row *)), 0, count + 1};
}

/* An earlier or unknown time wraps around, so one comparison does for both ends. */
static inline bool is_within(const struct crash_row *row, struct window window)
{
    int64_t since = MAX(window.since, 0);
    return (uint64_t)(time_of(row) - since) < (uint64_t)(MAX(window.until, since) - since);
}

member_list members_within(const struct crash_table *table, struct window window)
{
    member_list members = members_with_room(table->count);
    if (window_is_bounded(window))
        FOR_EACH_ROW (row, table)
            members_offer(&members, row, is_within(row, window));
    else
        FOR_EACH_ROW (row, table)
            members.items[members.count++] = row;
    return members;
}

void members_keep_within(member_list *members, struct window window)
{
    member_list kept = {members->items, 0, members->capacity};
    if (!window_is_bounded(window))
        return;
    FOR_EACH_MEMBER (member, members)
        members_offer(&kept, member, is_within(member, window));
    *members = kept;
}

member_list members_with(const struct crash_table *table, enum crash_column column, int64_t value)
{
    size_t most = is_counted_column(column) ? (size_t)crashes_with(&table->counts[column], (size_t)value)
                                            : table->count;
    member_list members = members_with_room(most);
    if (value)
        FOR_EACH_ROW (row, table)
            members_offer(&members, row, crash_value(row, column) == value);
    return members;
}

struct value_set value_set_new(struct arena *arena, const struct crash_table *table, enum crash_column column)
{
    size_t size = column_size(table, column);
    return (struct value_set){column, arena_allocate(arena, size, sizeof(bool)), size};
}

void value_set_add(struct value_set *set, int64_t value)
{
    if (value > 0 && (size_t)value < set->size)
        set->has[value] = true;
}

member_list members_in(const struct crash_table *table, const struct value_set *set)
{
    member_list members = members_with_room(table->count);
    const struct value_set own = *set; /* which the compiler knows that the list does not overlap */
    FOR_EACH_ROW (row, table)
        members_offer(&members, row, value_set_matches(&own, row));
    return members;
}

void members_keep(member_list *members, const struct value_set *sets, size_t count)
{
    member_list kept = {members->items, 0, members->capacity};
    const struct value_set first = sets[0];
    FOR_EACH_MEMBER (member, members) {
        bool wanted = value_set_matches(&first, member);
        for (size_t i = 1; i < count; i++)
            wanted |= value_set_matches(&sets[i], member);
        members_offer(&kept, member, wanted);
    }
    *members = kept;
}

static void count_members(const member_list *members, enum crash_column column, uint32_t *crashes)
{
    /* Few rows lie side by side, and the processor does not foresee the next cell. */
    enum { AHEAD = 96 };
    const struct crash_row *const *rows = members->items;
    for (size_t i = 0, count = members->count; i < count; i++) {
        __builtin_prefetch(rows[MIN(i + AHEAD, count - 1)] + (size_t)column * BLOCK_ROWS);
        crashes[crash_value(rows[i], column)]++;
    }
}

uint32_t *count_values(const struct crash_table *table, const member_list *members, enum crash_column column)
{
    uint32_t *crashes = must_allocate(column_size(table, column), sizeof *crashes);
    if (members->count == table->count && is_counted_column(column))
        FOR_EACH (count, &table->counts[column].crashes)
            crashes[count - table->counts[column].crashes.items] = *count;
    else
        count_members(members, column, crashes);
    return crashes;
}
