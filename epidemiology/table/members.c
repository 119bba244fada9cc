#include "epidemiology/table/members.h"

member_list members_with_room(size_t count)
{
    return (member_list){must_resize(NULL, count + 1, sizeof(struct crash_row *)), 0, count + 1};
}

member_list members_within(const struct crash_table *table, struct window window)
{
    member_list members = members_with_room(table->count);
    uint64_t since = (uint64_t)MAX(window.since, 0),
             length = (uint64_t)MAX(window.until, (int64_t)since) - since;
    bool all = !window_is_bounded(window);
    /* An earlier or unknown time wraps around, so one comparison does for both ends. */
    FOR_EACH_ROW (row, table)
        members_offer(&members, row, all || (uint64_t)time_of(row) - since < length);
    return members;
}

static bool is_counted(enum crash_column column)
{
    return column >= CRASH_HOST && column <= CRASH_CLUSTER;
}

member_list members_with(const struct crash_table *table, enum crash_column column, int64_t value)
{
    size_t most =
        is_counted(column) ? (size_t)crashes_with(&table->counts[column], (size_t)value) : table->count;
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
    FOR_EACH_ROW (row, table)
        members_offer(&members, row, value_set_matches(set, row));
    return members;
}

void members_keep(member_list *members, const struct value_set *sets, size_t count)
{
    member_list kept = {members->items, 0, members->capacity};
    FOR_EACH_MEMBER (member, members) {
        bool wanted = false;
        for (size_t i = 0; i < count; i++)
            wanted |= value_set_matches(&sets[i], member);
        members_offer(&kept, member, wanted);
    }
    *members = kept;
}

uint32_t *count_values(const struct crash_table *table, const member_list *members, enum crash_column column)
{
    uint32_t *crashes = must_allocate(column_size(table, column), sizeof *crashes);
    if (members->count == table->count && is_counted(column))
        FOR_EACH (count, &table->counts[column].crashes)
            crashes[count - table->counts[column].crashes.items] = *count;
    else
        FOR_EACH_MEMBER (member, members)
            crashes[crash_value(member, column)]++;
    return crashes;
}
