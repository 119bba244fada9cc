/* Reanalyzes the specimens of crashes that lack symbols which the symbol store has. Each new crash is looked
 * at once, which catches one that was analyzed just before its symbols came, and the old ones again for each
 * build that arrives. Nothing of this is stored: after a restart every crash is new. */
#pragma once

#include "server/shared.h"

struct late_symbols;
struct late_symbols *late_symbols_new(void);
void late_symbols_free(struct late_symbols *late);

/* For any thread, once the file is in the symbol store. */
void late_symbols_arrived(struct late_symbols *late, const char *build_id);
/* For one thread, with a store of its own. What a failed round left is done by the next. */
MUST_CHECK bool late_symbols_round(struct server *server, struct store *store, struct error *error);
