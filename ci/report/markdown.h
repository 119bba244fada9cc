/* A job's summary in Markdown. Text from a core goes only into code spans and fences, where no renderer gives
 * a meaning to markup, links, @names or #numbers. */
#pragma once

#include "base/error.h"
#include "ci/report/entries.h"

/* Appends to the file, which other steps of the job may write as well. */
MUST_CHECK bool markdown_append(const struct job_entries *entries, const char *path, struct error *error);
