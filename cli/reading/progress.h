/* What a run that reads cores prints: a bar on a terminal, its failures, and its summary. */
#pragma once

#include "ingest/runs/tally.h"

/* Draws on stderr, if that is a terminal. */
void progress_show(size_t done, size_t total);
void progress_clear(void);
/* Both keep clear of the bar. Past a few hundred failures in a round, the rest are only counted. */
void progress_warn(const char *message);
void progress_failure(const struct failure *failure);

enum tally_kind { TALLY_OF_INPUTS, TALLY_OF_SPECIMENS };
/* Ends a round: the counts on stdout, and what to do about them on stderr. */
void print_tally(const struct tally *tally, enum tally_kind kind, bool json);

struct size_text {
    char text[24];
};
/* "1.5 GiB" */
struct size_text size_text(uint64_t bytes);
