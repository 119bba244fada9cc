/* The sections that several pages have. Each writes nothing if it has nothing to show. */
#pragma once

#include "web/members.h"

/* The fleet's findings: all of them on the overview, and elsewhere those that name the page's subject.
 * False if there are none. */
bool part_findings(struct web_page *page);
/* A card with what the store lacks: inputs that failed, hosts that are unknown, binaries. */
void part_gaps(struct web_page *page);
/* What a cluster's and a label's page start with: the figures, which end the header, and the finding. */
void part_cohort_summary(struct web_page *page, const json_t *cohort);
/* Their curve with its onset, and their factors. */
void part_cohort_charts(struct web_page *page, const json_t *cohort, const member_list *members);
/* A card with a rule's explanation and advice. */
void part_rule(struct web_page *page, const struct rule *rule, const char *note);

/* Tables of the first `most` of an array of clusters or hosts, to stand inside a card. */
void part_cluster_table(struct web_page *page, const json_t *clusters, size_t most);
void part_host_table(struct web_page *page, const json_t *hosts, size_t most);
/* The statistics of the cluster with this number. */
json_t *cluster_numbered(struct web_page *page, int64_t number);
/* A signature, less its label, with the first function in bold. */
void write_signature(struct web_page *page, const json_t *cluster);

/* A card with the commonest hosts, CPUs, symbols, programs, builds and labels of these crashes. */
void part_spread(struct web_page *page, const member_list *members);
/* A card with the newest of them. */
void part_latest(struct web_page *page, const member_list *members);

/* Cards for one crash: its evidence and stack, and its red zone. */
void part_stack(struct web_page *page, const struct record *record, const char *note);
void part_red_zone(struct web_page *page, const struct record *record);
