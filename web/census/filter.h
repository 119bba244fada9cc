/* Which crashes a list is of, as its address says:
 *
 *   since, until   a time, or how long ago: "2026-03-01", "24h"
 *   program, label, host, cluster, symbol, build_id, cpu_model, cpu, tag
 *   labels         "KEY=VALUE"
 *   q              words, each of which is in the crash's symbol or its signature, in any letter case
 */
#pragma once

#include "web/census/members.h"

/* All of the above, then NULL. */
extern const char *const FILTER_NAMES[];

/* Also narrows the charts' axis to the filter's time. A value that makes no sense refuses the page. */
member_list filter_members(struct web_page *page);
bool filter_is_set(const struct web_page *page);

/* Adds the page's time, program and label to another list's address. */
const char *filter_carried(const struct web_page *page, const char *address);
/* Adds all of the page's filter. */
const char *filter_kept(const struct web_page *page, const char *address);

/* The names that have all the words, as values of a trait. */
struct value_set names_matching(struct web_page *page, enum trait trait, const char *words);
/* The lists of tags that have this one. */
struct value_set tags_having(struct web_page *page, const char *tag);
