/* The crashes that a page is about. */
#pragma once

#include "web/page.h"

/* Rows of the census, in its order. The caller releases each list. */
typedef VECTOR(const struct crash_row *) member_list;

// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name
#define FOR_EACH_MEMBER(member, members)                                                         \
    for (const struct crash_row *const *                                                         \
             member##_at = (members)->items,                                                     \
            *const *member##_end = member##_at ? member##_at + (members)->count : NULL, *member; \
         member##_at != member##_end && (member = *member##_at); member##_at++)
// NOLINTEND(bugprone-macro-parentheses)

/* An empty list that can take every row. */
member_list members_with_room(const struct web_page *page);
/* Adds to such a list, with no branch for the CPU to guess. */
static inline void members_offer(member_list *members, const struct crash_row *row, bool wanted)
{
    members->items[members->count] = row;
    members->count += wanted;
}

member_list members_all(const struct web_page *page);
/* None for the value 0. */
member_list members_with(const struct web_page *page, enum trait trait, int64_t value);

/* A set of a trait's values, in the page's arena. */
struct value_set {
    enum trait trait;
    bool *has;
    size_t size;
};
struct value_set value_set_new(struct web_page *page, enum trait trait);
void value_set_add(struct value_set *set, int64_t value);

static inline bool value_set_matches(const struct value_set *set, const struct crash_row *row)
{
    return set->has[trait_of(row, set->trait)];
}

member_list members_in(const struct web_page *page, const struct value_set *set);

static inline bool is_later(const struct crash_row *a, const struct crash_row *b)
{
    return time_of(a) != time_of(b) ? time_of(a) > time_of(b)
                                    : trait_of(a, TRAIT_CRASH) > trait_of(b, TRAIT_CRASH);
}
