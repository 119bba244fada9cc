/* Clusters in lists. */
#pragma once

#include "web/census/groups.h"
#include "web/parts/lists/listing.h"

/* The statistics of the cluster with this number, as far as there are any yet, and always its id, signature,
 * state and ticket. `label` is the number of the label to give it if the statistics have none. */
json_t *cluster_numbered(struct web_page *page, int64_t number, int64_t label);
/* A signature, less its label, with the first function in bold. */
void write_signature(struct web_page *page, const json_t *cluster);
void link_cluster(struct web_page *page, const json_t *cluster);
/* Nothing for an open one. */
void state_badge(struct web_page *page, const char *state);

/* The default is the dearest first if there are prices, and otherwise the largest. */
const struct sort *cluster_sorts(const struct web_page *page);

/* Open ones include the regressed. */
enum state_choice { STATE_OPEN, STATE_REGRESSED, STATE_RESOLVED, STATE_IGNORED, STATE_ANY };
/* Keeps those in a state. `counts` may be NULL; it gets how many there were in each. */
void clusters_keep_state(struct web_page *page, group_list *clusters, enum state_choice state,
                         int64_t counts[STATE_ANY + 1]);
/* Keeps the listing's rows, in its order, and sets its total. */
void clusters_keep_listed(const struct web_page *page, group_list *clusters, struct listing *listing);

/* A table to stand inside a card. On the list of clusters, a viewer who may change them gets a box in each
 * row, named pick-ID. */
void part_cluster_table(struct web_page *page, const group_list *clusters, const member_list *members,
                        const struct listing *listing);
/* A card with the foremost clusters of these crashes. `all` is the address of the whole list, or NULL. */
void part_top_clusters(struct web_page *page, const member_list *members, const char *title, const char *all);
