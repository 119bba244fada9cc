/* The way in for records: a store together with the rule set that it remembers, so that it never mixes two.
 */
#pragma once

#include "rules/ruleset.h"
#include "schema/rejudge/rejudge.h"

struct classifier;

/* With no `folders`, the store's own rules stay. With some, their files take the place of those that it
 * remembers. If the rules then differ from those that classified the stored crashes, as they also do under a
 * binary with other built-in rules, every crash is classified again, as schema/rejudge/rejudge.h tells. A
 * broken rule file changes nothing. Call it outside a transaction; the store must outlive the classifier. */
struct classifier *classifier_open(struct store *store, const text_list *folders, struct error *error);
void classifier_free(struct classifier *classifier);
DEFINE_GUARD(struct classifier *, classifier_free)

/* Classifies and stores a record, as crash_put describes. It begins a transaction if none is open, and leaves
 * the commit to the caller. */
MUST_CHECK bool classifier_put(struct classifier *classifier, struct record *record, enum put_mode mode,
                               struct put_result *result, struct error *error);
/* The same for a record that another thread has classified, by the rules with that fingerprint. It is
 * classified again if those are no longer the store's. */
MUST_CHECK bool classifier_put_classified(struct classifier *classifier, struct record *record,
                                          const char *fingerprint, enum put_mode mode,
                                          struct put_result *result, struct error *error);
/* As store_begin. Until the transaction ends, classifier_rules gives the store's own. */
MUST_CHECK bool classifier_begin(struct classifier *classifier, struct error *error);

/* It holds until the next classifier_put, which follows another process's change of rules. */
struct ruleset *classifier_rules(const struct classifier *classifier);

/* What `reclassify` does: as classifier_open, but it goes through the crashes even if the rules are the same.
 * With `built_in`, the store forgets the files that it remembers. */
MUST_CHECK bool reclassify(struct store *store, const text_list *folders, bool built_in,
                           struct reclassification *counts, struct error *error);
/* What classifier_open had to do; all zero if the rules were the same. */
struct reclassification classifier_reclassified(const struct classifier *classifier);

/* The rules that a store remembers, for their explanations. It writes nothing. */
struct ruleset *ruleset_of_store(struct store *store, struct error *error);
/* The rules in the form that schema/crashes/ takes. */
struct judge ruleset_judge(struct ruleset *ruleset);
