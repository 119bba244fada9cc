/* libdw would do this by itself, but it unpacks every section that it knows, takes over twice as long as
 * libdeflate, which is most of the time of a first core, and reads zstd only from version 0.189. */
#include "analyzer/symbols/debug_sections.h"

#include "base/text.h"
#include "base/vector.h"

#include <libdeflate.h>
#include <pthread.h>
#include <sys/mman.h>
#include <zstd.h>

enum { COMPRESSED_WITH_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, from glibc 2.37 */
#define HUGE_PAGE (2 * MIB)
#define WORTH_KEEPING (64 * KIB)
#define WORTH_A_THREAD (512 * KIB)

DEFINE_GUARD(struct libdeflate_decompressor *, libdeflate_free_decompressor)

struct section {
    Elf_Scn *handle;
    GElf_Shdr header;
    bool is_needed, is_packed;
    Elf64_Chdr packing;
    struct cursor packed;
};

static bool is_needed(const char *name)
{
    static const char *const OTHERS[] = {"loc",     "loclists", "macro",    "macinfo",
                                         "aranges", "pubnames", "pubtypes", NULL};
    const char *suffix = name ? strstr(name, "debug_") : NULL;
    return suffix && !text_among(suffix + strlen("debug_"), OTHERS);
}

/* Start with a zeroed section. */
static bool next_section(const struct elf_file *file, struct section *section)
{
    const GElf_Shdr *header = &section->header;
    if (!(section->handle = elf_nextscn(file->elf, section->handle)) ||
        !gelf_getshdr(section->handle, &section->header))
        return false;
    section->is_needed = header->sh_type != SHT_NOBITS && is_needed(elf_file_section_name(file, header));
    section->is_packed = header->sh_flags & SHF_COMPRESSED;
    section->packed = elf_file_bytes(file, header->sh_offset, section->is_packed ? header->sh_size : 0);
    cursor_read(&section->packed, &section->packing, sizeof section->packing);
    return true;
}

static uint64_t sum_sizes(const struct elf_file *file, bool packed_only)
{
    uint64_t bytes = 0;
    for (struct section section = {0}; file && next_section(file, &section);)
        if (section.is_needed && (section.is_packed || !packed_only) &&
            __builtin_add_overflow(
                bytes, section.is_packed ? section.packing.ch_size : section.header.sh_size, &bytes))
            return INT64_MAX;
    return MIN(bytes, INT64_MAX);
}

uint64_t debug_sections_size(const struct elf_file *file)
{
    return sum_sizes(file, false);
}

static bool unpack(const struct section *section, uint8_t *out)
{
    struct cursor in = section->packed;
    size_t size = section->packing.ch_size;
    if (section->packing.ch_type == COMPRESSED_WITH_ZSTD)
        return ZSTD_decompress(out, size, in.at, in.left) == size;
    GUARD(libdeflate_free_decompressor)
    struct libdeflate_decompressor *zlib = libdeflate_alloc_decompressor();
    return section->packing.ch_type == ELFCOMPRESS_ZLIB && zlib &&
           libdeflate_zlib_decompress(zlib, in.at, in.left, out, size, NULL) == LIBDEFLATE_SUCCESS;
}

/* Some versions of libdw ask for a section's raw data, and others for its converted data. */
bool debug_section_replace(Elf_Scn *section, void *bytes, size_t size)
{
    Elf_Data *views[] = {elf_getdata(section, NULL), elf_rawdata(section, NULL)};
    if (!views[0] || !views[1])
        return false;
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        views[i]->d_buf = bytes;
        views[i]->d_size = size;
    }
    return true;
}

static bool replace_contents(struct section *section, uint8_t *bytes)
{
    section->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    return gelf_update_shdr(section->handle, &section->header) &&
           debug_section_replace(section->handle, bytes, section->packing.ch_size);
}

/* Faulting it in page by page would take a third as long as unpacking. */
static uint8_t *allocate_in_huge_pages(size_t size)
{
    uint8_t *memory = must_resize(NULL, size, 1);
    size_t lead = -(uintptr_t)memory % HUGE_PAGE;
    if (size >= lead + HUGE_PAGE)
        madvise(memory + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

/* The needed sections, laid one after another in some memory. */
struct placed_section {
    struct section section;
    uint8_t *bytes;
};
typedef VECTOR(struct placed_section) placed_list;

static bool place_sections(struct elf_file *file, struct cursor room, placed_list *placed)
{
    for (struct section section = {0}; next_section(file, &section);) {
        if (section.is_packed && section.is_needed) {
            uint8_t *bytes = (uint8_t *)cursor_take(&room, section.packing.ch_size);
            if (!bytes || !replace_contents(&section, bytes))
                return false;
            *vector_add(placed) = (struct placed_section){section, bytes};
        } else if (section.is_packed) {
            section.header.sh_type = SHT_NOBITS;
            gelf_update_shdr(section.handle, &section.header);
        }
    }
    return true;
}

/* What a second thread does while the first unpacks the largest section, which is most of the bytes. */
struct side_work {
    const placed_list *placed;
    const struct placed_section *largest;
    const struct disk_slot *slot;
    size_t size;
    bool failed;
    struct disk_draft draft;
};

static void *do_side_work(void *argument)
{
    struct side_work *work = argument;
    FOR_EACH (each, work->placed)
        if (each != work->largest && !unpack(&each->section, each->bytes))
            work->failed = true;
    work->draft = disk_draft_start(work->slot, work->size);
    return NULL;
}

static bool unpack_and_keep(struct elf_file *file, size_t size, const struct disk_slot *slot,
                            const char *name)
{
    GUARD(vector_release) placed_list placed = {0};
    file->unpacked = allocate_in_huge_pages(size);
    if (!place_sections(file, cursor_over(file->unpacked, size), &placed))
        return false;
    if (!placed.count)
        return true;
    struct side_work work = {&placed, placed.items, slot, size < WORTH_KEEPING ? 0 : size};
    FOR_EACH (each, &placed)
        if (each->section.packing.ch_size > work.largest->section.packing.ch_size)
            work.largest = each;
    pthread_t thread;
    bool has_thread = size >= WORTH_A_THREAD && !pthread_create(&thread, NULL, do_side_work, &work);
    bool is_sound = unpack(&work.largest->section, work.largest->bytes);
    if (has_thread)
        pthread_join(thread, NULL);
    else
        do_side_work(&work);
    is_sound = is_sound && !work.failed;
    disk_draft_finish(work.draft, slot, name, is_sound ? file->unpacked : NULL, size);
    return is_sound;
}

bool debug_sections_unpack(struct elf_file *file)
{
    return unpack_and_keep(file, sum_sizes(file, true), &(struct disk_slot){0}, NULL);
}

bool debug_sections_unpack_cached(struct elf_file *file, const struct disk_slot *slot, const char *name,
                                  struct disk_entry *kept)
{
    GUARD(vector_release) placed_list placed = {0};
    uint64_t size = sum_sizes(file, true);
    if (size >= WORTH_KEEPING && disk_entry_open(slot, name, kept)) {
        struct cursor bytes = disk_entry_next(kept);
        if (bytes.left == size)
            return place_sections(file, bytes, &placed);
    }
    return unpack_and_keep(file, size, slot, name);
}
