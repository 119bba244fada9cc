/* `ingest --dry-run`: a row for each input that would be read, and the totals. */
#pragma once

#include "cli/command.h"
#include "ingest/runs/selection.h"

enum exit_status print_dry_run(const struct invocation *call, const struct selection *selection);
