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

/* Sets `matched`, a flag for each rule: the first label that holds, and every tag that does. Fails, naming
 * the rule, if a condition raises an error or passes its budget of steps. */
MUST_CHECK bool matcher_run(struct matcher *matcher, const struct record *record, bool *matched,
                            struct error *error);
