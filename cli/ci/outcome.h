/* The gate's flags, and what a CI step comes to: its log, its files and its exit status. */
#pragma once

#include "ci/report/wording.h"
#include "cli/command.h"
#include "rules/ruleset.h"

// clang-format off
#define GATE_FLAGS \
    {"fail-on-new", NULL, "exit 3 if a crash is of a new or regressed cluster"}, \
    {"baseline", "KEY=VALUE", "only crashes with this label, such as branch=main, make a cluster known; repeatable"}, \
    {"junit", "FILE", "write the crashes as a JUnit report"}, \
    {"summary", "FILE", "append a summary in Markdown (default: $GITHUB_STEP_SUMMARY)"}
// clang-format on

struct job_outcome {
    bool fail_on_new, json;
    text_list baseline;
    const char *junit, *summary;   /* or NULL */
    const struct ruleset *ruleset; /* to explain in full a crash that nobody has judged; may be NULL */
    bool only_news;                /* print nothing of a known crash */
    struct job_entries entries;
};
void job_outcome_release(struct job_outcome *outcome);
#define job_outcome_release_guard job_outcome_release

/* The name of one of GATE_FLAGS that is given, or NULL. */
const char *gate_flag_given(const struct invocation *call);
/* Fills a zeroed outcome. On a bad value it prints a usage error and returns false. */
MUST_CHECK bool flag_job_outcome(const struct invocation *call, struct job_outcome *outcome);

/* These print at once. `context` is the outcome. */
void job_outcome_crash(void *context, const struct ci_judgement *whole);
void job_outcome_error(void *context, const char *message);
void job_outcome_coreless(void *context, const struct coreless *death);

/* Prints the counts, and writes the files. EXIT_NEW_CRASH if --fail-on-new met one; else EXIT_FAILED after an
 * error, or if the gate could not judge a leak, or a crash without a core. */
enum exit_status job_outcome_finish(struct job_outcome *outcome);
