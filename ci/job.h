/* The CI job that this process is part of, by the variables of GitHub Actions, GitLab or Buildkite. */
#pragma once

#include "record/facts/facts.h"

/* Adds the labels `ci`, `repository`, `commit`, `branch`, `pull_request`, `pipeline`, `job` and `job_url`, as
 * far as they are known. Flags and sidecars win over them. False, with none added, outside CI. */
bool job_add_labels(struct facts *facts);
