/* What takes the service's room on its disk. */
#pragma once

#include "server/shared.h"

/* Measures it, and tells triage/health.h. False, with advice, if the disk is nearly full. */
MUST_CHECK bool room_check(const struct server *server, struct store *store, struct error *error);
