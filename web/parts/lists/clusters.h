/* Clusters in lists. */
#pragma once

#include "epidemiology/table/filter.h"
#include "epidemiology/table/groups.h"
#include "web/parts/lists/listing.h"

/* The statistics of the cluster with this number, as far as there are any yet, and always its id, signature,
 * state and ticket. `label` is the number of the label to give it if the statistics have none. */
json_t *cluster_numbered(struct web_page *page, int64_t number, int64_t label);
/* A signature, less its label, with the first function in bold. */
void write_signature(struct web_page *page, const json_t *cluster);
void link_cluster(struct web_page *page, const json_t *cluster);
/* Nothing for an open one. */
void state_badge(struct web_page *page, const char *state);

/* The default is the costliest first if there are prices, and otherwise the largest. */
const struct sort *cluster_sorts(const struct web_page *page);

/* Keeps those that a value of the filter `state` stands for. `counts` may be NULL; it gets how many there
 * were in each state. */
void clusters_keep_state(struct web_page *page, group_list *clusters, const char *state,
                         int64_t counts[STATE_COUNT]);
/* Keeps the listing's rows, in its order, and sets its total. */
void clusters_keep_listed(const struct web_page *page, group_list *clusters, struct page_listing *listing);

enum { TOP_CLUSTERS = 10 };
/* Keeps the first `count` in the default order. Gives how many there were. */
size_t clusters_keep_first(const struct web_page *page, group_list *clusters, size_t count);

/* A table to stand inside a card. A row's box, if the listing has them, is named pick-ID. */
void part_cluster_table(struct web_page *page, const group_list *clusters,
                        const struct page_listing *listing);

struct cluster_card {
    const char *title, *note;
    const char *more_address, *more; /* a link at its foot; the address may be NULL */
};
/* A card with such a table; nothing if there are no clusters. */
void part_cluster_card(struct web_page *page, const group_list *clusters, struct cluster_card card);
/* The same for the top clusters of these crashes. `all` is the address of the whole list, or NULL. */
void part_top_clusters(struct web_page *page, const member_list *members, const char *title, const char *all);
/* The list of clusters in any state, under one filter; NULL in a report. */
const char *clusters_address(struct web_page *page, const char *filter, const char *value);
