/* The hosts that could have crashed, read from the tables that users keep of them. */
#pragma once

#include "base/vector.h"
#include "schema/store.h"

#include <jansson.h>

struct inventory;

/* Reads tables of schema/rows/rows.h. A bad row is refused with its file and line. */
struct inventory *inventory_read(const text_list *paths, struct error *error);
void inventory_free(struct inventory *inventory);
DEFINE_GUARD(struct inventory *, inventory_free)
/* An object whose keys are those of the labels that were read. */
const json_t *inventory_label_keys(const struct inventory *inventory);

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
