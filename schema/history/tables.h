/* The virtual tables that unpack blocks for the views `samples` and `crash_rates`. tables/ has them. */
#pragma once

#include "schema/store.h"

MUST_CHECK bool history_tables_register(struct store *store, struct error *error);
