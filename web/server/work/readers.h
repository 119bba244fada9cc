/* Connections to read through, opened as they are needed and lent to one thread at a time. */
#pragma once

#include "schema/store.h"

enum { MOST_READERS = 8, MOST_LONG_READS = 2, MOST_LONG_READS_WAITING = 16 };

struct readers;
struct readers *readers_new(const char *database);
void readers_free(struct readers *readers);

/* Waits for one to be free. */
struct store *readers_borrow(struct readers *readers, struct error *error);
/* Takes NULL too. */
void readers_return(struct readers *readers, struct store *store);

/* Users' SQL and studies take turns, since each has a process and much memory. False if too many wait. */
MUST_CHECK bool long_read_begin(struct readers *readers);
void long_read_end(struct readers *readers);
