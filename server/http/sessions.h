/* The sessions that have been signed out of, so that a copy of a cookie ends with it. They are kept in memory
 * and, for a restart, in the store. A claim starts with the second at which its session expires. */
#pragma once

#include "server/work/writer.h"

struct ended_sessions;
/* It borrows the writer. */
struct ended_sessions *ended_sessions_load(struct writer *writer, struct error *error);
void ended_sessions_free(struct ended_sessions *sessions);

/* Any thread may call these. After a failure, the session has ended only until a restart. */
MUST_CHECK bool session_end(struct ended_sessions *sessions, const char *claim, struct error *error);
bool session_has_ended(struct ended_sessions *sessions, const char *claim);
