/* Crashes in lists. */
#pragma once

#include "epidemiology/table/members.h"
#include "web/parts/lists/listing.h"

enum { CRASH_ID_DIGITS = 12 };

/* The default is the newest first. */
extern const struct sort CRASH_SORTS[];
/* The listing's rows, in its order; it sets the total. The caller releases the list. */
member_list crashes_listed(struct web_page *page, const member_list *members, struct page_listing *listing);
/* A table to stand inside a card. It leaves out what the page is about. */
void part_crash_table(struct web_page *page, const member_list *crashes, const struct page_listing *listing);
/* A card with the newest of them. */
void part_latest(struct web_page *page, const member_list *members);

/* The newest crash with the commonest stack, which `alike` have; NULL if there is none. */
const struct crash_row *typical_crash(struct web_page *page, const member_list *members, int64_t *alike);
const char *crash_id(struct web_page *page, const struct crash_row *row);
