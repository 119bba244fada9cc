#include "ingest/samples/batch.h"

#include "base/text.h"

enum { FULL_WEIGHT = 500000, SAMPLE_WEIGHT = 8 };

static struct sample *sample_at(struct sample_batch *batch, const char *host, int64_t time)
{
    char key[sizeof time + SAMPLE_MOST_TEXT + 1];
    memcpy(key, &time, sizeof time);
    size_t size = (size_t)(stpcpy(key + sizeof time, host) - key);
    struct map_entry *entry = map_add(&batch->places, key, size);
    if (!entry->value) {
        size_t *index = entry->value = arena_allocate(&batch->arena, 1, sizeof *index);
        *index = batch->samples.count;
        *vector_add(&batch->samples) = (struct sample){utf8_copy(&batch->arena, host, strlen(host)), time};
        batch->weight += SAMPLE_WEIGHT;
    }
    return &batch->samples.items[*(size_t *)entry->value];
}

static const struct self_description *copy_description(struct arena *arena,
                                                       const struct self_description *self)
{
    struct self_description *copy = arena_allocate(arena, 1, sizeof *copy);
    *copy = (struct self_description){self->from, arena_copy(arena, self->machine),
                                      arena_copy(arena, self->cpu_model), self->cpus,
                                      arena_copy(arena, self->labels)};
    return copy;
}

bool sample_batch_add(struct sample_batch *batch, const struct sample *sample, struct error *error)
{
    if (!sample_check(sample, error))
        return false;
    struct sample *kept = sample_at(batch, sample->host, sample->time);
    if (kept->metrics.count + sample->metrics.count > SAMPLE_MOST_METRICS)
        return failure(error, "more than %d metrics of one host at one time", SAMPLE_MOST_METRICS);
    if (sample->boot_id)
        kept->boot_id = arena_copy(&batch->arena, sample->boot_id);
    if (sample->monotonic.known)
        kept->monotonic = sample->monotonic;
    if (sample->inventory)
        kept->inventory = copy_description(&batch->arena, sample->inventory);
    FOR_EACH (metric, &sample->metrics)
        sample_add(kept, arena_copy(&batch->arena, metric->name), metric->value);
    batch->weight += sample->metrics.count;
    return true;
}

bool sample_batch_is_full(const struct sample_batch *batch)
{
    return batch->weight >= FULL_WEIGHT;
}

void sample_batch_release(struct sample_batch *batch)
{
    sample_list_release(&batch->samples);
    map_release(&batch->places);
    arena_release(&batch->arena);
    batch->weight = 0;
}
