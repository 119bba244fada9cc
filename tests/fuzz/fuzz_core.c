/* The whole analyzer over a core: in memory, through a sparse image, and again over its specimen. */
#include "fuzz.h"

#include "analyzer/analyzer.h"
#include "base/text.h"

static struct analyzer *analyzer;

/* NULL if the core is refused. A request for bytes must name some, or a real run would never end. */
static struct record *analyze_sparsely(const uint8_t *data, size_t size)
{
    GUARD(image_free) struct image *image = image_sparse(size);
    GUARD(vector_release) range_list wanted = {0};
    struct record *record = NULL;
    while (analyzer_run(analyzer, image, &record, NULL) == OUTCOME_NEEDS_BYTES) {
        image_take_wanted(image, &wanted);
        if (!wanted.count)
            abort();
        FOR_EACH (range, &wanted)
            if (!image_add(image, range->offset, data + range->offset, range->size))
                abort();
    }
    return record;
}

static struct record *analyze(struct image *image)
{
    struct record *record = NULL;
    analyzer_run(analyzer, image, &record, NULL);
    return record;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!analyzer)
        analyzer = analyzer_new(&(struct analyzer_options){.all_threads = true, .foreign = true});
    GUARD(image_free) struct image *image = image_from_memory(data, size);
    GUARD(record_free) struct record *whole = analyze(image);
    GUARD(record_free) struct record *sparse = analyze_sparsely(data, size);
    if (!whole != !sparse || (whole && whole->frames.count != sparse->frames.count))
        abort();

    GUARD(vector_release) range_list keep = {0};
    GUARD(buffer_release) struct buffer specimen = {.limit = SPECIMEN_MOST_BYTES};
    analyzer_plan_stream(image, MIB, &keep, NULL);
    if (whole && analyzer_specimen(image, &specimen, NULL) == OUTCOME_DONE) {
        GUARD(image_free) struct image *kept = image_from_memory(specimen.data, specimen.size);
        GUARD(record_free) struct record *again = analyze(kept);
        if (!again || !text_equal(again->id, whole->id))
            abort();
    }
    return 0;
}
