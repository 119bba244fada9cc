/* Connections to read through, opened as they are needed and lent to one thread at a time. */
#pragma once

#include "schema/store.h"

enum { MOST_READERS = 8 };

struct readers;
struct readers *readers_new(const char *database);
void readers_free(struct readers *readers);

/* Waits for one to be free. */
struct store *readers_borrow(struct readers *readers, struct error *error);
/* Takes NULL too. */
void readers_return(struct readers *readers, struct store *store);

/* Whether the database can be read. It has a connection of its own, and so never waits for the others. */
MUST_CHECK bool readers_probe(struct readers *readers, struct error *error);
