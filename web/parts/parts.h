/* The sections that several pages have. Each writes nothing if it has nothing to show. */
#pragma once

#include "web/page.h"
#include "web/parts/tally.h"

/* The fleet's findings: all of them on the overview, a study's own on its page, and elsewhere those that name
 * the page's subject. False if there are none. */
bool part_findings(struct web_page *page);

/* One finding with no title or links; nothing for a NULL text. */
void part_lead(struct web_page *page, const char *caption, const char *text);
#define SPLIT_CAPTION "Two causes"

/* What the page of a cluster, a label or a study starts with: the figures, which end the header, and the
 * finding. `cohort` is the statistics', which may not have it yet. */
void part_cohort_summary(struct web_page *page, const struct cohort_summary *cohort,
                         const member_list *members, const struct tally *hosts);
/* Their curve with its onset, and their factors. */
void part_cohort_charts(struct web_page *page, const struct cohort_summary *cohort,
                        const member_list *members);
/* NAN if it is unknown. */
double members_cost(const struct web_page *page, const member_list *members);
/* A card with a rule's explanation and advice. */
void part_rule(struct web_page *page, const struct rule *rule, const char *note);
/* A card with the commonest hosts, CPUs, symbols, programs, builds and labels of these crashes. `hosts` is
 * NULL for one host's. */
void part_spread(struct web_page *page, const member_list *members, const struct tally *hosts);

/* Cards for one crash: its evidence and stack, and its red zone. */
void part_stack(struct web_page *page, const struct record *record, const char *title, const char *note);
void part_red_zone(struct web_page *page, const struct record *record);

/* A warning for each source that has stopped answering, and a card with all of them. */
void part_source_alerts(struct web_page *page);
void part_sources(struct web_page *page);
/* A card with what the store lacks: inputs that failed, hosts that are unknown, binaries. */
void part_gaps(struct web_page *page);
