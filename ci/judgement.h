/* What a crash means for a CI job. */
#pragma once

#include "rules/ruleset.h"
#include "triage/gate.h"

struct ci_judgement {
    const struct record *record; /* classified */
    const char *excuse;          /* the pattern by which it was expected; or NULL */
    bool judged;                 /* it has been stored, and so `novelty` is known */
    enum novelty novelty;
    const char *cluster_id, *cluster_url, *url; /* each may be NULL */
};

/* "expected", "leak", "new", "regressed", "uncertain" or "known"; NULL if nobody has judged it. */
const char *judgement_name(const struct ci_judgement *judgement);

/* Whether LeakSanitizer aborted the program as it ended. All such cores look alike, and none says what
 * leaked: as a cluster, one known leak would excuse every other. So they are neither sent nor judged. */
bool is_leak_report(const struct record *record);

/* What --expect is matched against. Any member may be NULL. */
struct crash_names {
    const struct record *record;
    const char *program, *command_line;
};
/* The first of the globs that matches the whole of the program's name, the command line, the label, the
 * signature, the message or a function on the stack. NULL for none. */
const char *excuse_for(const text_list *patterns, struct crash_names crash);

/* Judges a crash that is in the store, and shows it. */
MUST_CHECK bool judge_stored(struct store *store, struct ruleset *ruleset, int64_t crash,
                             const text_list *baseline,
                             void (*show)(void *context, const struct ci_judgement *judgement), void *context,
                             struct error *error);
