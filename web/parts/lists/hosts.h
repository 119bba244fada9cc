/* Hosts in lists. */
#pragma once

#include "epidemiology/table/groups.h"
#include "web/parts/lists/listing.h"

/* The lives of a name, or else the hosts on the physical host of that name, gravest first. */
struct host_lives {
    struct host_summary *items;
    size_t count;
};
struct host_lives host_lives_of(struct web_page *page, const char *name);
/* The first of them; NULL if the statistics have none. */
const struct host_summary *host_life(struct web_page *page, const char *name);
/* The one that has the name today, or else had it last; NULL if there are none. */
const struct host_summary *latest_life(const struct host_lives *lives);
/* How many suspects have not ended. */
int64_t running_suspects(struct web_page *page);

/* The places that hosts_place_by_verdict gives: suspects come before the first, drained or not, and hosts to
 * watch between.
 */
#define FIRST_WATCHED_PLACE ((int64_t)1 << 40)
#define UNFLAGGED_PLACE ((int64_t)1 << 41)

/* With `add`, flagged hosts that the list lacks join it. */
void hosts_place_by_verdict(struct web_page *page, group_list *hosts, bool add);
/* Adds the hosts that the inventory or an agent knows of, and that have no crashes. */
void hosts_add_idle(struct web_page *page, group_list *hosts);
/* For each host, whether it or its physical host has a mark. */
const bool *hosts_marked(struct web_page *page, const group_list *hosts);
/* Keeps those whose names hold this text, in any letter case. */
void hosts_keep_named(struct web_page *page, group_list *hosts, const char *text);

/* The default is the gravest first, then most crashes. */
extern const struct sort HOST_SORTS[];
/* Of placed hosts, keeps the listing's rows, in its order and with their names, and sets its total. */
void hosts_keep_listed(struct web_page *page, group_list *hosts, struct page_listing *listing);

/* A table to stand inside a card. */
void part_host_table(struct web_page *page, const group_list *hosts, const struct page_listing *listing);
