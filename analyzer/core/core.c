#include "analyzer/core/core.h"

#include <inttypes.h>

/* Enough for the headers and notes of a small process, in one read. */
#define FIRST_READ (8 * KIB)
#define SUPPORTED "epicore reads x86-64 and aarch64 Linux cores"

static enum outcome check_platform(struct core *core, const Elf64_Ehdr *header, struct error *error)
{
    bool big_endian = header->e_ident[EI_DATA] == ELFDATA2MSB, wide = header->e_ident[EI_CLASS] == ELFCLASS64;
    unsigned machine = big_endian ? __builtin_bswap16(header->e_machine) : header->e_machine;
    const char *name = machine_name(machine, wide);
    core->arch = wide && !big_endian ? arch_for_machine(machine) : NULL;
    if (core->arch)
        return OUTCOME_DONE;
    if (!name)
        return outcome_failed(error, "cores of ELF machine %u are not supported; " SUPPORTED, machine);
    return outcome_failed(error, "%s%s cores are not supported; " SUPPORTED, big_endian ? "big-endian " : "",
                          name);
}

static enum outcome read_header(struct core *core, Elf64_Ehdr *header, struct error *error)
{
    size_t size = MIN(sizeof *header, image_size(core->image));
    image_prefetch(core->image, 0, FIRST_READ);
    if (image_read(core->image, 0, header, size) == UNFETCHED)
        return OUTCOME_NEEDS_BYTES;
    unsigned type =
        header->e_ident[EI_DATA] == ELFDATA2MSB ? __builtin_bswap16(header->e_type) : header->e_type;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) || type != ET_CORE) {
        error_set(error, "not a core dump");
        return OUTCOME_NOT_A_CORE;
    }
    if (size < sizeof *header)
        return outcome_failed(error, "the core is cut off inside its ELF header");
    return check_platform(core, header, error);
}

/* Past 65,534 segments the count is in a section header, which older kernels put at the very end. Where
 * that is cut off or far away, the table's own first entry tells: the notes start where the table ends. */
static enum outcome count_segments(struct core *core, const Elf64_Ehdr *header, uint64_t *count)
{
    Elf64_Phdr first = {0};
    Elf64_Shdr section;
    *count = header->e_phnum;
    if (header->e_phnum != PN_XNUM)
        return OUTCOME_DONE;
    image_read(core->image, header->e_phoff, &first, sizeof first);
    uint64_t table_size = first.p_type == PT_NOTE ? first.p_offset - header->e_phoff : 0;
    *count = table_size / sizeof first;
    bool is_evident = table_size % sizeof first == 0 && first.p_offset < header->e_shoff &&
                      *count >= PN_XNUM && *count <= MOST_SEGMENTS;
    if (!is_evident && image_read(core->image, header->e_shoff, &section, sizeof section) == PRESENT)
        *count = section.sh_info;
    return image_incomplete(core->image) ? OUTCOME_NEEDS_BYTES : OUTCOME_DONE;
}

static void add_segment(struct core *core, const Elf64_Phdr *entry)
{
    uint64_t end, file_end;
    if (__builtin_add_overflow(entry->p_offset, entry->p_filesz, &file_end) || file_end > INT64_MAX)
        return;
    if (entry->p_type == PT_NOTE && entry->p_filesz)
        *vector_add(&core->note_ranges) = (struct range){entry->p_offset, entry->p_filesz};
    else if (entry->p_type == PT_LOAD && entry->p_memsz &&
             !__builtin_add_overflow(entry->p_vaddr, entry->p_memsz, &end) && end <= HIGHEST_ADDRESS)
        *vector_add(&core->segments) = (struct segment){entry->p_vaddr, end, entry->p_offset,
                                                        MIN(entry->p_filesz, entry->p_memsz), entry->p_flags};
    else
        return;
    if (entry->p_filesz)
        core->full_size = MAX(core->full_size, file_end);
}

/* Lookups rely on order and on no overlap. */
static void sort_segments(struct core *core)
{
    vector_sort(&core->segments, by_leading_key);
    size_t kept = 0;
    FOR_EACH (segment, &core->segments)
        if (!kept || segment->start >= core->segments.items[kept - 1].end)
            core->segments.items[kept++] = *segment;
    core->segments.count = kept;
}

enum outcome core_read_segments(struct core *core, struct image *image, struct error *error)
{
    Elf64_Ehdr header = {0};
    uint64_t count = 0;
    core->image = image;
    enum outcome outcome = read_header(core, &header, error);
    if (outcome != OUTCOME_DONE || (outcome = count_segments(core, &header, &count)) != OUTCOME_DONE)
        return outcome;
    if (header.e_phentsize != sizeof(Elf64_Phdr) || !count)
        return outcome_failed(error, "the core is damaged: its header describes no segment table");
    if (count > MOST_SEGMENTS) {
        error_set(error, "the core has %" PRIu64 " segments; the limit is %d", count, MOST_SEGMENTS);
        return OUTCOME_FAILED;
    }

    GUARD(free) Elf64_Phdr *table = must_resize(NULL, count, sizeof *table);
    enum presence presence = image_read(image, header.e_phoff, table, count * sizeof *table);
    if (presence != PRESENT)
        return presence == UNFETCHED ? OUTCOME_NEEDS_BYTES
                                     : outcome_failed(error, "the core is cut off inside its segment table");
    for (size_t i = 0; i < count; i++)
        add_segment(core, &table[i]);
    sort_segments(core);
    return OUTCOME_DONE;
}

void core_release(struct core *core)
{
    vector_release(&core->segments);
    vector_release(&core->note_ranges);
    vector_release(&core->mappings);
    vector_release(&core->threads);
    buffer_release(&core->notes);
}

const struct segment *core_segment(const struct core *core, uint64_t address)
{
    const struct segment *segment = vector_floor(&core->segments, address);
    return segment && address < segment->end ? segment : NULL;
}

const struct mapping *core_mapping(const struct core *core, uint64_t address)
{
    const struct mapping *mapping = vector_floor(&core->mappings, address);
    return mapping && address < mapping->end ? mapping : NULL;
}

bool core_is_truncated(const struct core *core)
{
    return core->original.truncated || image_size(core->image) < core->full_size;
}

enum presence core_read(const struct core *core, uint64_t address, void *out, size_t size)
{
    for (size_t done = 0, step; done < size; done += step) {
        const struct segment *segment = core_segment(core, address + done);
        uint64_t within = segment ? address + done - segment->start : 0;
        if (!segment || within >= segment->saved)
            return ABSENT;
        step = MIN(size - done, segment->saved - within);
        enum presence presence = image_read(core->image, segment->offset + within, (char *)out + done, step);
        if (presence != PRESENT)
            return presence;
    }
    return PRESENT;
}

uint64_t core_file_size(const struct core *core)
{
    uint64_t size = core->original.core_size ?: image_size(core->image);
    return size == IMAGE_SIZE_UNKNOWN ? core->full_size : size;
}

void core_locate(const struct core *core, uint64_t address, uint64_t size, range_list *ranges)
{
    uint64_t end = address + MIN(size, UINT64_MAX - address);
    const struct segment *floor = vector_floor(&core->segments, address);
    for (size_t i = floor ? (size_t)(floor - core->segments.items) : 0; i < core->segments.count; i++) {
        const struct segment *segment = &core->segments.items[i];
        uint64_t from = MAX(address, segment->start), to = MIN(end, segment->start + segment->saved);
        if (segment->start >= end)
            break;
        if (from < to)
            *vector_add(ranges) = (struct range){segment->offset + (from - segment->start), to - from};
    }
}

void core_expect(const struct core *core, uint64_t address, uint64_t size)
{
    if (!image_is_sparse(core->image))
        return;
    GUARD(vector_release) range_list ranges = {0};
    core_locate(core, address, size, &ranges);
    FOR_EACH (range, &ranges)
        image_prefetch(core->image, range->offset, range->size);
}
