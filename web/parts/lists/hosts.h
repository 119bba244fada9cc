/* Hosts in lists. */
#pragma once

#include "epidemiology/table/groups.h"
#include "web/parts/lists/listing.h"

/* The gravest life of a name, held by the page; NULL if the statistics have none. */
const json_t *host_life(struct web_page *page, const char *name);

/* The places that hosts_place_by_verdict gives: suspects come before the first, and hosts to watch between.
 */
#define FIRST_WATCHED_PLACE ((int64_t)1 << 40)
#define UNFLAGGED_PLACE ((int64_t)1 << 41)

/* With `add`, flagged hosts that the list lacks join it. */
void hosts_place_by_verdict(struct web_page *page, group_list *hosts, bool add);
/* Adds the hosts that the inventory or an agent knows of, and that have no crashes. */
void hosts_add_idle(struct web_page *page, group_list *hosts);
/* Keeps those whose names hold this text, in any letter case. */
void hosts_keep_named(struct web_page *page, group_list *hosts, const char *text);

/* The default is the gravest first, then most crashes. */
extern const struct sort HOST_SORTS[];
/* Of placed hosts, keeps the listing's rows, in its order and with their names, and sets its total. */
void hosts_keep_listed(struct web_page *page, group_list *hosts, struct page_listing *listing);

/* A table to stand inside a card. */
void part_host_table(struct web_page *page, const group_list *hosts, const struct page_listing *listing);
