#include "analyzer/symbols/unit_index.h"

#include "base/map.h"
#include "base/system/file.h"

#include <dwarf.h>

enum { WORTH_KEEPING = 16, FAR = 32 << 10 };
static const char ENTRY[] = "units";

/* The linker moves the code that it discards to address 0 or 1. */
static bool is_live(const struct address_span *span)
{
    return span->start > 1 && span->start < span->end;
}

bool spans_add_die(span_list *spans, Dwarf_Die *die, uint64_t owner)
{
    size_t before = spans->count;
    Dwarf_Addr base;
    struct address_span span = {.owner = owner};
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &span.start, &span.end)) > 0;)
        if (is_live(&span))
            *vector_add(spans) = span;
    return spans->count > before;
}

/* The length that begins a unit or a set, and tells whether its offsets have 64 bits. */
static uint64_t take_length(struct cursor *in, bool *is_wide)
{
    uint64_t length = cursor_integer(in, 4);
    *is_wide = length == UINT32_MAX;
    return *is_wide ? cursor_integer(in, 8) : length;
}

/* libdw's reader does not tell a unit without code from one that is left out, and refuses the whole section
 * for one odd set. */
void spans_add_aranges(span_list *spans, struct cursor section)
{
    enum { VERSION = 2, ADDRESS_SIZE = 8, PAIR_SIZE = 2 * ADDRESS_SIZE };
    while (section.left) {
        const uint8_t *start = section.at;
        bool is_wide;
        struct cursor set = cursor_slice(&section, take_length(&section, &is_wide));
        uint64_t version = cursor_integer(&set, 2);
        uint64_t unit = cursor_integer(&set, is_wide ? 8 : 4);
        uint64_t address_size = cursor_integer(&set, 1);
        uint64_t segment_size = cursor_integer(&set, 1);
        if (set.failed || version != VERSION || address_size != ADDRESS_SIZE || segment_size)
            continue;
        cursor_take(&set, -(size_t)(set.at - start) % PAIR_SIZE);
        for (uint64_t pair[2]; cursor_read(&set, pair, sizeof pair);)
            *vector_add(spans) = (struct address_span){pair[0], pair[0] + pair[1], unit};
    }
}

const struct address_span *spans_find(const span_list *spans, uint64_t address)
{
    const struct address_span *span = vector_floor(spans, address);
    return span && address < span->end ? span : NULL;
}

bool unit_root(Dwarf *dwarf, uint64_t owner, Dwarf_Die *root)
{
    Dwarf_Off next;
    size_t header_size;
    return !dwarf_next_unit(dwarf, owner, &next, &header_size, NULL, NULL, NULL, NULL, NULL, NULL) &&
           dwarf_offdie(dwarf, owner + header_size, root);
}

static void add_unit(span_list *spans, Dwarf *dwarf, uint64_t offset)
{
    Dwarf_Die root;
    uint8_t type;
    if (!unit_root(dwarf, offset, &root) || dwarf_cu_info(root.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL))
        return;
    if (type == DW_UT_compile || type == DW_UT_skeleton)
        spans_add_die(spans, &root, offset);
}

/* Where the unit after the one at `offset` starts; 0 if there is none. Far from the last unit, the length is
 * read from the file, which takes a fifth of the time of a fault on its mapping. */
static uint64_t unit_after(const struct elf_file *file, const Elf_Data *info, uint64_t offset, bool is_far)
{
    uint8_t copy[12];
    struct cursor bytes = cursor_over(info->d_buf, info->d_size);
    cursor_take(&bytes, offset);
    uint64_t left = bytes.left, in_file = (uintptr_t)bytes.at - (uintptr_t)file->bytes;
    if (is_far && in_file < file->size && fd_read_at(file->fd, copy, sizeof copy, in_file) == sizeof copy)
        bytes = cursor_over(copy, sizeof copy);
    size_t before = bytes.left;
    bool is_wide;
    uint64_t length = take_length(&bytes, &is_wide);
    uint64_t head = before - bytes.left;
    return bytes.failed || length >= left || head + length >= left ? 0 : offset + head + length;
}

static int by_start_then_owner(const void *left, const void *right)
{
    const struct address_span *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->owner, b->owner);
}

/* As libdw sees it, and so unpacked; or NULL. */
static const Elf_Data *section_data(const struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    return elf_getdata(elf_file_section(file, name, &header), NULL);
}

/* Reading each unit's own entry is much slower than .debug_aranges, but clang leaves its units out of that.
 */
static span_list read_spans(const struct elf_file *file, Dwarf *dwarf)
{
    span_list spans = {0};
    const Elf_Data *aranges = section_data(file, ".debug_aranges");
    const Elf_Data *info = section_data(file, ".debug_info") ?: section_data(file, ".zdebug_info");
    if (aranges)
        spans_add_aranges(&spans, cursor_over(aranges->d_buf, aranges->d_size));
    GUARD(map_release) struct map listed = {0};
    FOR_EACH (span, &spans)
        map_add(&listed, &span->owner, sizeof span->owner)->value = &listed;
    vector_keep(span, &spans, is_live(span));
    for (uint64_t offset = 0, last = 0; info;) {
        if (!map_get(&listed, &offset, sizeof offset))
            add_unit(&spans, dwarf, offset);
        uint64_t next = unit_after(file, info, offset, offset - last >= FAR);
        if (!next)
            break;
        last = offset;
        offset = next;
    }
    vector_sort(&spans, by_start_then_owner);
    return spans;
}

span_list unit_index_make(const struct elf_file *file, Dwarf *dwarf, const struct disk_slot *disk)
{
    GUARD(disk_entry_close) struct disk_entry entry = {0};
    span_list spans = {0};
    if (disk_entry_open(disk, ENTRY, &entry)) {
        struct cursor kept = disk_entry_next(&entry);
        spans.count = spans.capacity = kept.left / sizeof *spans.items;
        spans.items = must_allocate(spans.count + 1, sizeof *spans.items);
        cursor_read(&kept, spans.items, spans.count * sizeof *spans.items);
        return spans;
    }
    spans = read_spans(file, dwarf);
    if (spans.count >= WORTH_KEEPING)
        disk_entry_put(disk, ENTRY, spans.items, spans.count * sizeof *spans.items);
    return spans;
}
