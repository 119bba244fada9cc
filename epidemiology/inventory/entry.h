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

/* The headings under which a host's name may stand. */
extern const char *const HOST_HEADINGS[];

/* Its text goes into `arena`. */
MUST_CHECK bool entry_from_row(const struct row *row, struct arena *arena, struct inventory_entry *entry,
                               struct error *error);
