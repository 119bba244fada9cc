#include "analyzer/symbols/split_file.h"

#include "base/text.h"

/* The sections that are copied, and the number by which each version of a package's index calls them. */
static const struct split_section {
    const char *name;
    uint32_t in_gnu_index, in_dwarf5_index;
} SECTIONS[] = {
    {".debug_info.dwo", 1, 1},     {".debug_types.dwo", 2, 0},       {".debug_abbrev.dwo", 3, 3},
    {".debug_line.dwo", 4, 4},     {".debug_loc.dwo", 5, 0},         {".debug_loclists.dwo", 0, 5},
    {".debug_rnglists.dwo", 0, 8}, {".debug_str_offsets.dwo", 6, 6}, {".debug_str.dwo", 0, 0},
};
enum { STRING_OFFSETS = COUNT_OF(SECTIONS) - 2, STRINGS, SECTION_COUNT };

/* One unit's row of .debug_cu_index. Each cursor has a 32-bit number for each column. */
struct index_row {
    bool is_dwarf5;
    struct cursor columns, offsets, sizes;
};

static struct cursor contents_of(Elf_Scn *section)
{
    const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    return data && data->d_buf ? cursor_over(data->d_buf, data->d_size) : (struct cursor){.failed = true};
}

static struct cursor section_named(const struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    return contents_of(elf_file_section(file, name, &header));
}

static struct cursor part_of(struct cursor whole, uint64_t offset, uint64_t size)
{
    cursor_take(&whole, offset);
    return cursor_slice(&whole, size);
}

static bool find_row(struct cursor index, uint64_t unit_id, struct index_row *row)
{
    enum { MOST_COLUMNS = 16 };
    uint64_t version = cursor_integer(&index, 4);
    uint64_t columns = cursor_integer(&index, 4);
    uint64_t units = cursor_integer(&index, 4);
    uint64_t slots = cursor_integer(&index, 4);
    if ((version != 2 && version != 5) || columns > MOST_COLUMNS)
        return false;
    struct cursor ids = cursor_slice(&index, 8 * slots);
    struct cursor numbers = cursor_slice(&index, 4 * slots);
    while (ids.left && numbers.left) {
        uint64_t id = cursor_integer(&ids, 8);
        uint64_t number = cursor_integer(&numbers, 4);
        if (id != unit_id || !number || number > units)
            continue;
        /* The table of offsets begins with a row that names the columns, and the sizes follow it. */
        uint64_t width = 4 * columns;
        *row =
            (struct index_row){version == 5, part_of(index, 0, width), part_of(index, number * width, width),
                               part_of(index, (units + number) * width, width)};
        return !row->sizes.failed;
    }
    return false;
}

/* Empty if the unit has no part in that section. */
static struct cursor contribution(const struct elf_file *file, struct index_row row,
                                  const struct split_section *section)
{
    uint32_t wanted = row.is_dwarf5 ? section->in_dwarf5_index : section->in_gnu_index;
    while (wanted && row.columns.left) {
        uint64_t column = cursor_integer(&row.columns, 4);
        uint64_t offset = cursor_integer(&row.offsets, 4);
        uint64_t size = cursor_integer(&row.sizes, 4);
        if (column == wanted && size)
            return part_of(section_named(file, section->name), offset, size);
    }
    return (struct cursor){0};
}

/* All units of a package share one section of strings, which may hold gigabytes. So only the unit's own are
 * copied, and its table of offsets is written anew. */
static bool copy_strings(struct cursor offsets, struct cursor strings, bool has_header,
                         struct buffer parts[SECTION_COUNT])
{
    struct cursor first = offsets;
    bool is_64_bit = has_header && cursor_integer(&first, 4) == UINT32_MAX;
    size_t width = is_64_bit ? 8 : 4, header_size = has_header && offsets.left ? 2 * width : 0;
    const void *header = cursor_take(&offsets, header_size);
    if (header)
        buffer_append(&parts[STRING_OFFSETS], header, header_size);
    while (offsets.left >= width && !parts[STRINGS].overflowed) {
        struct cursor at = strings;
        cursor_take(&at, cursor_integer(&offsets, width));
        const char *text = cursor_text(&at);
        if (!text)
            return false;
        uint64_t moved_to = parts[STRINGS].size;
        buffer_append(&parts[STRING_OFFSETS], &moved_to, width);
        buffer_append(&parts[STRINGS], text, strlen(text) + 1);
    }
    return true;
}

static bool collect_from_package(const struct elf_file *file, struct cursor index, uint64_t unit_id,
                                 struct buffer parts[SECTION_COUNT])
{
    struct index_row row;
    if (!find_row(index, unit_id, &row))
        return false;
    for (size_t i = 0; i < STRING_OFFSETS; i++) {
        struct cursor part = contribution(file, row, &SECTIONS[i]);
        if (part.failed)
            return false;
        buffer_append(&parts[i], part.at, part.left);
    }
    return copy_strings(contribution(file, row, &SECTIONS[STRING_OFFSETS]),
                        section_named(file, SECTIONS[STRINGS].name), row.is_dwarf5, parts);
}

/* Each type unit may have a section of its own, under the same name. */
static void collect_everything(const struct elf_file *file, struct buffer parts[SECTION_COUNT])
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_file_section_name(file, &header);
        for (size_t i = 0; i < SECTION_COUNT; i++) {
            if (!text_equal(name, SECTIONS[i].name))
                continue;
            struct cursor contents = contents_of(section);
            buffer_append(&parts[i], contents.at, contents.left);
        }
    }
}

static bool write_elf(uint16_t machine, const struct buffer parts[SECTION_COUNT], struct buffer *out)
{
    enum { NAMES_SECTION = 1 };
    Elf64_Shdr table[SECTION_COUNT + 2] = {0};
    Elf64_Half count = NAMES_SECTION + 1;
    GUARD(buffer_release) struct buffer names = {.limit = KIB};
    buffer_append(&names, "", 1);
    buffer_extend(out, sizeof(Elf64_Ehdr) + sizeof table);
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        if (parts[i].overflowed)
            return false;
        if (!parts[i].size)
            continue;
        table[count++] = (Elf64_Shdr){(Elf64_Word)names.size, SHT_PROGBITS, .sh_offset = out->size,
                                      .sh_size = parts[i].size};
        buffer_append(&names, SECTIONS[i].name, strlen(SECTIONS[i].name) + 1);
        buffer_append(out, parts[i].data, parts[i].size);
    }
    table[NAMES_SECTION] = (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = out->size, .sh_size = names.size};
    if (!buffer_append(out, names.data, names.size) || out->overflowed)
        return false;
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_REL,
        .e_machine = machine,
        .e_version = EV_CURRENT,
        .e_shoff = sizeof header,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof *table,
        .e_shnum = count,
        .e_shstrndx = NAMES_SECTION,
    };
    memcpy(out->data, &header, sizeof header);
    memcpy(out->data + sizeof header, table, sizeof table);
    return true;
}

bool split_file_extract(const struct elf_file *file, uint64_t unit_id, struct buffer *out)
{
    struct buffer parts[SECTION_COUNT];
    for (size_t i = 0; i < SECTION_COUNT; i++)
        parts[i] = (struct buffer){.limit = out->limit};
    bool found = true;
    if (file->is_dwp)
        found = collect_from_package(file, section_named(file, ".debug_cu_index"), unit_id, parts);
    else
        collect_everything(file, parts);
    bool written = found && write_elf(file->header->e_machine, parts, out);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        buffer_release(&parts[i]);
    return written;
}
