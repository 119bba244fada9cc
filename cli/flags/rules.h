/* --rules DIR, for the commands that classify. */
#pragma once

#include "cli/flags/values.h"
#include "rules/classifier.h"

/* A row for the command's table of flags. */
// clang-format off
#define RULES_FLAG {"rules", "DIR", "rule files to add to the built-in ones, or to put in their place; repeatable"}
// clang-format on

/* For a command with no database. */
struct ruleset *load_rules(const struct invocation *call, struct error *error);
/* classifier_open, which says on stderr if it had to reclassify the stored crashes. */
struct classifier *open_classifier(const struct invocation *call, struct store *store, struct error *error);
/* Analyzes again the specimens that an older release left, if that is still to do. open_classifier does it
 * too. */
MUST_CHECK bool finish_upgrade(const struct invocation *call, struct store *store,
                               struct classifier *classifier, struct error *error);
