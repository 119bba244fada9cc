/* One .rule file. */
#pragma once

#include "rules/engine/files.h"
#include "rules/ruleset.h"

struct parsed_rule {
    struct rule rule;
    const char *shown; /* the file and lines, for messages */
    size_t when_line, see_also_line;
};
typedef VECTOR(struct parsed_rule) rule_list;

/* The rule's text goes into `arena`. An error starts with the file's name and line. */
MUST_CHECK bool rule_parse(const struct rule_file *file, struct arena *arena, struct parsed_rule *parsed,
                           struct error *error);
