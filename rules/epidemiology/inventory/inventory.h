/* The hosts that could have crashed, and what has been done about the faulty ones. */
#pragma once

#include "base/vector.h"
#include "schema/store.h"

struct inventory;

/* Reads tables of schema/rows/rows.h. A bad row is refused with its file and line. */
struct inventory *inventory_read(const text_list *paths, struct error *error);
void inventory_free(struct inventory *inventory);
DEFINE_GUARD(struct inventory *, inventory_free)

enum inventory_mode {
    INVENTORY_ADD,     /* a row takes the place of the stored one with its host and start */
    INVENTORY_CURRENT, /* the same, and stored hosts that run but are not in the files end now */
    INVENTORY_REPLACE, /* the stored rows are dropped first */
};

struct inventory_counts {
    int64_t rows, ended;
};

/* Stores every row or none. Call it outside a transaction. */
MUST_CHECK bool inventory_store(struct store *store, const struct inventory *inventory,
                                enum inventory_mode mode, struct inventory_counts *counts,
                                struct error *error);

/* Records that a host or a physical host, which the store must know, was "drained" or "repaired". A NULL
 * `kind` removes its marks. */
MUST_CHECK bool inventory_mark(struct store *store, const char *host, const char *kind, int64_t time,
                               const char *note, struct error *error);
