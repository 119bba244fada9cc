/* One row of an inventory, from a table or from Kubernetes. */
#pragma once

#include "record/record.h"
#include "schema/rows/rows.h"

struct inventory_entry {
    const char *where, *host, *cpu_model;
    struct maybe start, finish, cpus;
    double weight, price; /* NAN if unknown */
    const char *labels;   /* a JSON object, or NULL */
};

/* The headings under which a host's name may stand, ended by NULL. Release the list. */
text_list entry_headings(void);

/* Its text goes into `arena`, and the keys of the columns that became labels into the object `label_keys`. */
MUST_CHECK bool entry_from_row(const struct row *row, struct arena *arena, struct inventory_entry *entry,
                               json_t *label_keys, struct error *error);
