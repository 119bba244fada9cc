/* The summary of a run that reads cores. */
#pragma once

#include "ingest/runs/tally.h"

enum tally_kind { TALLY_OF_INPUTS, TALLY_OF_SPECIMENS };
/* The counts on stdout, and what to do about them on stderr. */
void print_tally(const struct ingest_tally *tally, enum tally_kind kind, bool json);
