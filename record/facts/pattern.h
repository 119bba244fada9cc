/* --path-pattern: facts read from a path. `{key}` takes part of one path segment, `*` passes over part of
 * one, and `**` over any number of them. A pattern is matched against the end of the path. Besides `{time}`,
 * a time may be given in parts: {date}, {year}, {month}, {day}, {hour}, {minute} and {second}. */
#pragma once

#include "record/facts/facts.h"

MUST_CHECK bool pattern_check(const char *pattern, struct error *error);
/* Adds the facts of the first of some checked patterns that fits the path; false if none does. A pattern
 * does not fit where its time or CPU number would not parse. */
bool patterns_match(const text_list *patterns, const char *path, struct facts *facts);
