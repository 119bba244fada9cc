#include "ingest/samples/import.h"

bool sample_import_start(struct sample_import *import, struct error *error)
{
    GUARD(free) char *whole = must_format("^(%s)$", import->metrics ? import->metrics : USUAL_METRICS);
    import->compiled = !regcomp(&import->wanted, whole, REG_EXTENDED | REG_NOSUB);
    return import->compiled || failure(error, "--metrics: '%s' is not a regular expression", import->metrics);
}

bool sample_import_flush(struct sample_import *import, struct error *error)
{
    const sample_list *samples = &import->batch.samples;
    bool done = !samples->count ||
                (samples_put(import->store, samples->items, samples->count, &import->counts, error) &&
                 store_mark_changed(import->store, error) && store_commit(import->store, error));
    store_rollback(import->store);
    sample_batch_release(&import->batch);
    return done;
}

void sample_import_release(struct sample_import *import)
{
    sample_batch_release(&import->batch);
    vector_release(&import->path_patterns);
    if (import->compiled)
        regfree(&import->wanted);
}

bool sample_import_flush_if_full(struct sample_import *import, struct error *error)
{
    return !sample_batch_is_full(&import->batch) || sample_import_flush(import, error);
}

void import_refuse(struct sample_import *import, const char *format, ...)
{
    struct error reason;
    va_list arguments;
    va_start(arguments, format);
    error_vset(&reason, format, arguments);
    va_end(arguments);
    import->refused++;
    import->refuse(import, &reason);
}
