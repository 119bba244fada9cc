/* A job as a JUnit report: one test case for each entry, in the dialect that GitLab, Jenkins and Buildkite's
 * plugin read. */
#pragma once

#include "base/error.h"
#include "ci/report/entries.h"

/* Replaces the file. */
MUST_CHECK bool junit_write(const struct job_entries *entries, const char *path, struct error *error);
