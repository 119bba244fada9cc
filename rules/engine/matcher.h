/* The conditions of all rules, compiled into one statement on a connection of their own that holds no data.
 */
#pragma once

#include "rules/engine/parse.h"

struct matcher;

/* `rules` are the labels, then the tags, each by priority, and must outlive the matcher. A condition is
 * refused, by file and line, unless it is one expression that depends on the record alone. */
struct matcher *matcher_new(const rule_list *rules, struct error *error);
void matcher_free(struct matcher *matcher);
DEFINE_GUARD(struct matcher *, matcher_free)

bool matcher_reads(const struct matcher *matcher, const char *column);

/* A flag for each rule, until the next call: the first label that holds, and every tag that does. NULL, with
 * the rule named in `error`, if a condition raises an error or passes its budget of steps. */
const bool *matcher_run(struct matcher *matcher, const struct record *record, struct error *error);
