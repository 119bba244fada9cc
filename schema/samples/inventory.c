/* The rows of the inventory that agents keep for their own hosts. */
#include "schema/samples/hours.h"

/* A host whose agent has fallen silent adds no exposure after this. */
#define LEASE HOUR

/* Labels hold from when they were seen, so that a new kernel is not credited with earlier crashes. */
static bool keep_earlier_labels(struct store *store, int64_t life, const struct sample *sample,
                                struct error *error)
{
    struct query query = samples_query(store, "keep_earlier_labels", life, sample->time,
                                       sample->inventory->labels, sample->time + LEASE);
    return query_finish(&query, error);
}

bool inventory_hear(struct store *store, const struct sample *sample, struct error *error)
{
    const struct self_description *self = sample->inventory;
    int64_t from = self->from > 0 ? MIN(self->from, sample->time) : sample->time, life = 0;
    struct query query = samples_query(store, "life", sample->host, sample->time, self->machine);
    if (query_next(&query)) {
        life = column_integer(&query, 1) ? column_integer(&query, 0) : 0;
        /* A successor begins after the life before it. */
        if (!life && column_integer(&query, 2) <= sample->time)
            from = MAX(from, column_integer(&query, 2) + 1);
    }
    if (!query_finish(&query, error))
        return false;
    if (life && !keep_earlier_labels(store, life, sample, error))
        return false;
    const char *name = life ? "samples/samples.sql:renew_life" : "samples/samples.sql:add_life";
    query = query_start(store, schema_assets, name, sample->host, from, sample->time + LEASE, self->machine,
                        self->cpu_model, row_reference(self->cpus), self->labels);
    if (life)
        bind_integer(&query, life);
    return query_finish(&query, error) && store_mark_changed(store, error);
}
