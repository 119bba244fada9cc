/* What a long run prints as it goes: a bar on a terminal, and its failures. */
#pragma once

#include "ingest/runs/reading.h"

/* Draws on stderr, if that is a terminal. */
void progress_show(size_t done, size_t total);
void progress_clear(void);
/* Both keep clear of the bar, and any thread may call them. Past 200 in a round, no more are shown. */
void progress_warn(const char *message);
void progress_failure(const struct failure *failure);
/* Clears the bar. The next round has a clock and a count of warnings of its own. */
void progress_end_round(void);
