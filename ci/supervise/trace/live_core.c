#include "ci/supervise/trace/live_core.h"

#include "analyzer/analyzer.h"
#include "analyzer/core/core.h"

#include <errno.h>
#include <unistd.h>

enum { MOST_ROUNDS = 256, CHUNK_PAGES = 256 };

struct live_core {
    const struct stopped_process *process;
    int memory;
    struct layout layout;
    struct buffer head;
    uint64_t size, page;
};

/* A page that cannot be read is zeros, as in the kernel's cores. */
static void read_memory(const struct live_core *core, uint64_t address, void *out, size_t size)
{
    memset(out, 0, size);
    fd_read_at(core->memory, out, size, address);
}

static bool fetch(const struct live_core *core, struct image *image, struct range range)
{
    uint8_t page[IMAGE_PAGE];
    for (uint64_t at = range.offset; at < range.offset + range.size; at += sizeof page) {
        /* Of the areas at one offset, only the last has contents. */
        const struct area *area = vector_floor(&core->layout.areas, at);
        if (!area)
            return false;
        read_memory(core, area->start + (at - area->core_offset), page, sizeof page);
        if (!image_add(image, at, page, sizeof page))
            return false;
    }
    return true;
}

static bool cut_specimen(const struct live_core *core, struct buffer *specimen)
{
    GUARD(image_free) struct image *image = image_sparse(core->size);
    GUARD(vector_release) range_list wanted = {0};
    bool fetched = image_add(image, 0, core->head.data, core->head.size);
    for (int round = 0; fetched && round < MOST_ROUNDS; round++) {
        struct error ignored;
        buffer_truncate(specimen, 0);
        enum outcome outcome = analyzer_specimen(image, specimen, &ignored);
        if (outcome != OUTCOME_NEEDS_BYTES)
            return outcome == OUTCOME_DONE;
        image_take_wanted(image, &wanted);
        FOR_EACH (range, &wanted)
            fetched = fetched && fetch(core, image, *range);
    }
    return false;
}

/* Pages of zeros become holes. Those that were never touched are not even read: a runtime may have reserved
 * hundreds of gigabytes. */
static bool write_area(const struct live_core *core, const struct area *area, int page_map, int out)
{
    static const uint64_t PRESENT_OR_SWAPPED = (uint64_t)3 << 62;
    uint64_t page = core->page, entries[CHUNK_PAGES];
    GUARD(free) char *bytes = must_allocate(page, 1);
    for (uint64_t i = 0; i < area->saved / page; i++) {
        uint64_t address = area->start + i * page;
        if (i % CHUNK_PAGES == 0) {
            memset(entries, 0xff, sizeof entries);
            /* A page of a file, or of the vDSO, has contents even if it was never touched. */
            if (!area->path && area->flags != (PF_R | PF_X))
                fd_read_at(page_map, entries, sizeof entries, address / page * sizeof *entries);
        }
        if (!(entries[i % CHUNK_PAGES] & PRESENT_OR_SWAPPED))
            continue;
        read_memory(core, address, bytes, page);
        if ((bytes[0] || memcmp(bytes, bytes + 1, page - 1)) &&
            (lseek(out, (off_t)(area->core_offset + i * page), SEEK_SET) < 0 ||
             !fd_write_all(out, bytes, page)))
            return false;
    }
    return true;
}

static bool write_whole(const struct live_core *core, int out)
{
    GUARD(close) int page_map = task_file_open(core->process->task->tid, "pagemap");
    if (!fd_write_all(out, core->head.data, core->head.size))
        return false;
    FOR_EACH (area, &core->layout.areas)
        if (!write_area(core, area, page_map, out))
            return false;
    return !ftruncate(out, (off_t)core->size);
}

static bool write_core(struct live_core *core, bool full, int out, struct error *error)
{
    GUARD(buffer_release) struct buffer specimen = {.limit = SPECIMEN_MOST_BYTES};
    if (!layout_read(core->process->task->tid, core->memory, &core->layout, error) ||
        !core_head_make(core->process, &core->layout, &core->head, error))
        return false;
    core->size = core->head.size;
    FOR_EACH (area, &core->layout.areas)
        core->size += area->saved;
    bool written = !full && cut_specimen(core, &specimen) ? fd_write_all(out, specimen.data, specimen.size)
                                                          : write_whole(core, out);
    return written || failure_errno(error, "cannot write its core");
}

bool live_core_write(const struct stopped_process *process, bool full, int out, struct error *error)
{
    GUARD(close) int memory = task_file_open(process->task->tid, "mem");
    if (memory < 0)
        return errno == EACCES ? failure(error, "it was not dumpable")
                               : failure_errno(error, "cannot read its memory");
    struct live_core core = {process, memory, .page = (uint64_t)getpagesize()};
    bool written = write_core(&core, full, out, error);
    layout_release(&core.layout);
    buffer_release(&core.head);
    return written;
}
