#include "ingest/samples/import.h"

#include "base/text.h"
#include "ingest/facts/pattern.h"

enum { BATCH_POINTS = 500000, SAMPLE_WEIGHT = 8 };

bool sample_import_start(struct sample_import *import, struct error *error)
{
    static const char *const RESOURCES[] = {"cpu", "memory", "io", "irq", NULL};
    if (import->resource && !text_among(import->resource, RESOURCES))
        return failure(error, "--resource must be cpu, memory, io or irq, not '%s'", import->resource);
    FOR_EACH (pattern, &import->path_patterns)
        if (!pattern_check(*pattern, error))
            return false;
    GUARD(free) char *whole = must_format("^(%s)$", import->metrics ? import->metrics : USUAL_METRICS);
    import->compiled = !regcomp(&import->wanted, whole, REG_EXTENDED | REG_NOSUB);
    return import->compiled ||
           failure(error, "--metrics needs a regular expression, not '%s'", import->metrics);
}

static void clear_batch(struct sample_import *import)
{
    sample_list_release(&import->batch);
    map_release(&import->places);
    arena_release(&import->arena);
    import->points = 0;
}

bool sample_import_flush(struct sample_import *import, struct error *error)
{
    bool done =
        !import->batch.count ||
        (samples_put(import->store, import->batch.items, import->batch.count, &import->counts, error) &&
         store_mark_changed(import->store, error) && store_commit(import->store, error));
    store_rollback(import->store);
    clear_batch(import);
    return done;
}

void sample_import_release(struct sample_import *import)
{
    clear_batch(import);
    vector_release(&import->path_patterns);
    if (import->compiled)
        regfree(&import->wanted);
}

static struct sample *batch_sample(struct sample_import *import, const char *host, int64_t time)
{
    char key[sizeof time + SAMPLE_MOST_TEXT + 1];
    memcpy(key, &time, sizeof time);
    size_t size = (size_t)(stpcpy(key + sizeof time, host) - key);
    struct map_entry *entry = map_add(&import->places, key, size);
    if (!entry->value) {
        *(size_t *)(entry->value = arena_allocate(&import->arena, 1, sizeof(size_t))) = import->batch.count;
        *vector_add(&import->batch) = (struct sample){utf8_copy(&import->arena, host, strlen(host)), time};
        import->points += SAMPLE_WEIGHT;
    }
    return &import->batch.items[*(size_t *)entry->value];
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

bool batch_add(struct sample_import *import, const struct sample *sample, struct error *error)
{
    if (!sample_check(sample, error))
        return false;
    struct sample *kept = batch_sample(import, sample->host, sample->time);
    if (kept->metrics.count + sample->metrics.count > SAMPLE_MOST_METRICS)
        return failure(error, "more than %d metrics of one host at one time", SAMPLE_MOST_METRICS);
    if (sample->boot_id)
        kept->boot_id = arena_copy(&import->arena, sample->boot_id);
    if (sample->monotonic.known)
        kept->monotonic = sample->monotonic;
    if (sample->inventory)
        kept->inventory = copy_description(&import->arena, sample->inventory);
    FOR_EACH (metric, &sample->metrics)
        sample_add(kept, arena_copy(&import->arena, metric->name), metric->value);
    import->points += sample->metrics.count;
    return true;
}

bool batch_settle(struct sample_import *import, struct error *error)
{
    return import->points < BATCH_POINTS || sample_import_flush(import, error);
}

void import_refuse(struct sample_import *import, const char *format, ...)
{
    struct error reason;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason.message, sizeof reason.message, format, arguments);
    va_end(arguments);
    import->refused++;
    import->refuse(import, &reason);
}
