/* libdw would do this by itself, but it unpacks every section that it knows, takes over twice as long as
 * libdeflate, which is most of the time of a first core, and reads zstd only from version 0.189. */
#include "analyzer/symbols/debug_sections.h"

#include "base/system/parallel.h"
#include "base/text.h"
#include "base/vector.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

enum { COMPRESSED_WITH_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, from glibc 2.37 */
#define HUGE_PAGE (2 * MIB)
#define WORTH_KEEPING (64 * KIB)
#define WORTH_THREADS (512 * KIB)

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
    static const char *const OTHERS[] = {"loc", "loclists", "macro", "macinfo", "pubnames", "pubtypes", NULL};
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

uint64_t debug_sections_packed_size(const struct elf_file *file)
{
    return sum_sizes(file, true);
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
    void *memory = NULL;
    size_t rounded = size / HUGE_PAGE * HUGE_PAGE + HUGE_PAGE;
    if (size < HUGE_PAGE || posix_memalign(&memory, HUGE_PAGE, rounded))
        return must_resize(NULL, size, 1);
    madvise(memory, rounded, MADV_HUGEPAGE);
    return memory;
}

/* The needed sections, laid one after another in some memory. */
struct placed_section {
    struct section section;
    uint8_t *bytes;
    bool is_sound;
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

static int by_falling_size(const void *left, const void *right)
{
    const struct placed_section *a = left, *b = right;
    return COMPARE(b->section.packing.ch_size, a->section.packing.ch_size);
}

static void unpack_placed(void *context, size_t index, size_t thread UNUSED)
{
    struct placed_section *placed = (struct placed_section *)context + index;
    placed->is_sound = unpack(&placed->section, placed->bytes);
}

static bool unpack_all(struct elf_file *file, size_t size)
{
    GUARD(vector_release) placed_list placed = {0};
    file->unpacked = allocate_in_huge_pages(size);
    if (!place_sections(file, cursor_over(file->unpacked, size), &placed))
        return false;
    vector_sort(&placed, by_falling_size);
    if (size >= WORTH_THREADS)
        parallel_for(placed.count, unpack_placed, placed.items);
    for (size_t i = 0; size < WORTH_THREADS && i < placed.count; i++)
        unpack_placed(placed.items, i, 0);
    FOR_EACH (each, &placed)
        if (!each->is_sound)
            return false;
    return true;
}

bool debug_sections_unpack(struct elf_file *file)
{
    return unpack_all(file, sum_sizes(file, true));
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
    if (!unpack_all(file, size))
        return false;
    if (size >= WORTH_KEEPING)
        disk_entry_put(slot, name, file->unpacked, size);
    return true;
}
