#include "web/census/members.h"

member_list members_with_room(const struct web_page *page)
{
    size_t room = page->website->census.count + 1;
    return (member_list){must_resize(NULL, room, sizeof(struct crash_row *)), 0, room};
}

member_list members_all(const struct web_page *page)
{
    member_list members = members_with_room(page);
    FOR_EACH_ROW (row, &page->website->census)
        members.items[members.count++] = row;
    return members;
}

member_list members_with(const struct web_page *page, enum trait trait, int64_t value)
{
    member_list members = members_with_room(page);
    if (value)
        FOR_EACH_ROW (row, &page->website->census)
            members_offer(&members, row, trait_of(row, trait) == value);
    return members;
}

struct value_set value_set_new(struct web_page *page, enum trait trait)
{
    size_t size = (size_t)page->website->census.highest[trait] + 1;
    return (struct value_set){trait, arena_allocate(page->arena, size, sizeof(bool)), size};
}

void value_set_add(struct value_set *set, int64_t value)
{
    if (value > 0 && (size_t)value < set->size)
        set->has[value] = true;
}

member_list members_in(const struct web_page *page, const struct value_set *set)
{
    member_list members = members_with_room(page);
    FOR_EACH_ROW (row, &page->website->census)
        members_offer(&members, row, value_set_matches(set, row));
    return members;
}
