#include "ingest/child/sieve.h"

#include "analyzer/analyzer.h"

/* Many cores are small, and keeping all of one costs less than choosing its pages. */
#define KEPT_WHOLE (2 * MIB)
#define PLAN_BUDGET (32 * MIB)
/* Until there is a plan, everything is kept, up to this. */
#define MOST_UNPLANNED (64 * MIB)
/* What one pointer leads to, the next often leads near; and a pass is expensive. */
#define SURROUNDINGS (8 * MIB)

struct pass {
    struct sieve *sieve;
    range_list keep; /* whole pages, in order */
    size_t next;
    uint64_t position;
};

static void widen(range_list *ranges, uint64_t margin)
{
    FOR_EACH (range, ranges) {
        uint64_t start = MIN(range->offset, UINT64_MAX / 4), end = start + MIN(range->size, UINT64_MAX / 4);
        range->offset = (start - MIN(start, margin)) / IMAGE_PAGE * IMAGE_PAGE;
        range->size = (end + margin + IMAGE_PAGE - 1) / IMAGE_PAGE * IMAGE_PAGE - range->offset;
    }
    ranges_merge(ranges, 0);
}

static bool keep_from(struct pass *pass, struct block block, struct error *error)
{
    uint64_t start = pass->position, end = pass->position += block.size;
    for (; pass->next < pass->keep.count; pass->next++) {
        const struct range *range = &pass->keep.items[pass->next];
        uint64_t from = MAX(start, range->offset), to = MIN(end, range->offset + range->size);
        if (from < to && !image_add(pass->sieve->image, from, block.bytes + (from - start), to - from))
            return failure(error, "its analysis needs more than 512 MiB of it; unpack it first");
        pass->sieve->kept += from < to ? to - from : 0;
        if (range->offset + range->size > end)
            break;
    }
    return true;
}

/* Gives the position at which to try again: never, once there is a plan or can be none. */
static uint64_t plan(struct pass *pass)
{
    struct image *image = pass->sieve->image;
    GUARD(vector_release) range_list ranges = {0};
    struct error ignored; /* the analysis will say the same */
    enum outcome outcome = analyzer_plan_stream(image, PLAN_BUDGET, &ranges, &ignored);
    GUARD(vector_release) range_list wanted = {0};
    image_take_wanted(image, &wanted);
    if (outcome == OUTCOME_NEEDS_BYTES && wanted.count) {
        FOR_EACH (range, &wanted)
            *vector_add(&pass->keep) = *range;
        widen(&pass->keep, 0);
        pass->next = 0;
        return wanted.items[wanted.count - 1].offset + wanted.items[wanted.count - 1].size;
    }
    pass->keep.count = pass->next = 0;
    FOR_EACH (range, &ranges)
        *vector_add(&pass->keep) = *range;
    widen(&pass->keep, 0);
    return UINT64_MAX;
}

static bool first_pass(struct pass *pass, struct stream *stream, struct error *error)
{
    GUARD(free) uint8_t *head = must_resize(NULL, KEPT_WHOLE, 1);
    size_t size = 0;
    struct block block;
    for (; (block = stream_read(stream)).size && block.size <= KEPT_WHOLE - size; size += block.size)
        memcpy(head + size, block.bytes, block.size);
    if (!block.size) {
        pass->sieve->image = image_adopt(TAKE(head), size);
        return true;
    }

    pass->sieve->image = image_sparse(IMAGE_SIZE_UNKNOWN);
    *vector_add(&pass->keep) = (struct range){0, MOST_UNPLANNED};
    if (!keep_from(pass, (struct block){head, size}, error))
        return false;
    for (uint64_t plan_at = 0; block.size; block = stream_read(stream)) {
        if (!keep_from(pass, block, error))
            return false;
        if (pass->position >= plan_at)
            plan_at = plan(pass);
    }
    image_set_size(pass->sieve->image, pass->position);
    return true;
}

static bool later_pass(struct pass *pass, struct stream *stream, struct error *error)
{
    image_take_wanted(pass->sieve->image, &pass->keep);
    widen(&pass->keep, SURROUNDINGS / 2 / MAX(pass->keep.count, 1));
    for (struct block block; pass->next < pass->keep.count && (block = stream_read(stream)).size;)
        if (!keep_from(pass, block, error))
            return false;
    return true;
}

bool sieve_pass(struct sieve *sieve, struct stream *stream, struct error *error)
{
    struct pass pass = {sieve};
    bool kept = (sieve->passes++ ? later_pass : first_pass)(&pass, stream, error);
    vector_release(&pass.keep);
    return kept && (stream->state != STREAM_DAMAGED || failure(error, "%s", stream->error.message));
}
