#include "analyzer/symbols/go_table.h"

struct go_header {
    uint32_t magic;
    uint8_t padding[2], quantum, pointer_size;
    uint64_t function_count, file_count, text, names, units, files, values, functions;
};

struct go_function {
    uint32_t entry, name, arguments, deferred, frame_sizes, files, lines, data_count, unit;
};

enum { MAGIC_1_18 = (int)0xfffffff0, MAGIC_1_20 = (int)0xfffffff1 };
/* Among the words of the runtime's moduledata. Go 1.20 added two before the second of these. */
enum { MODULE_TEXT = 22, MODULE_FUNCTION_DATA = 38, MODULE_WORDS = 41 };

/* The moduledata begins with the addresses of the table and of its names. */
static bool find_module(const struct elf_file *binary, uint64_t table, uint64_t names, uint64_t *module)
{
    static const char *const SECTIONS[] = {".go.module", ".noptrdata"};
    const uint64_t start[] = {table, table + names};
    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++) {
        struct cursor data = elf_file_section_bytes(binary, SECTIONS[i]);
        const uint8_t *found = data.left ? memmem(data.at, data.left, start, sizeof start) : NULL;
        if (found && cursor_take(&data, (uint64_t)(found - data.at)))
            return cursor_read(&data, module, MODULE_WORDS * sizeof *module);
    }
    return false;
}

struct go_table go_table_of(const struct elf_file *binary)
{
    struct go_table table = {.bytes.failed = true, .function_data.failed = true};
    struct go_header header;
    uint64_t module[MODULE_WORDS];
    GElf_Shdr section, text;
    if (!elf_file_section(binary, ".gopclntab", &section) &&
        !elf_file_section(binary, ".data.rel.ro.gopclntab", &section))
        return table;
    table.bytes = elf_file_bytes(binary, section.sh_offset, section.sh_size);
    table.text = elf_file_section(binary, ".text", &text) ? text.sh_addr : 0;
    struct cursor start = table.bytes;
    if (!cursor_read(&start, &header, sizeof header) ||
        !find_module(binary, section.sh_addr, header.names, module))
        return table;
    size_t added = header.magic == (uint32_t)MAGIC_1_18 ? 0 : 2;
    table.text = module[MODULE_TEXT];
    table.function_data = elf_file_at(binary, module[MODULE_FUNCTION_DATA + added], 0);
    return table;
}

static struct cursor from(struct cursor table, uint64_t offset)
{
    cursor_take(&table, offset);
    return table;
}

static uint64_t word_at(struct cursor table, uint64_t offset)
{
    table = from(table, offset);
    return cursor_integer(&table, 4);
}

static const char *text_at(struct cursor table, uint64_t offset)
{
    table = from(table, offset);
    return cursor_text(&table);
}

/* A run of (change of value, bytes of code) pairs; the changes are zigzag-coded. -1 if it has no value. */
static int64_t value_at(struct cursor table, const struct go_header *header, uint32_t run, uint64_t offset)
{
    struct cursor pairs = from(table, header->values + run);
    uint64_t value = (uint64_t)-1, reached = 0;
    for (bool first = true; run && !pairs.failed; first = false) {
        uint64_t change = cursor_uleb(&pairs);
        if (!change && !first)
            break;
        value += change & 1 ? ~(change >> 1) : change >> 1;
        reached += cursor_uleb(&pairs) * header->quantum;
        if (offset < reached)
            return (int32_t)value;
    }
    return -1;
}

/* `rest` follows the part of the function's entry that all releases share. After a few more bytes come the
 * offsets of its tables of values, and then those of its data. */
static void find_inlined_call(const struct go_table *table, const struct go_header *header,
                              struct cursor rest, const struct go_function *function, uint64_t offset,
                              struct go_place *place)
{
    enum { INDEX_TABLE = 2, TREE_DATA = 3 };
    bool is_old = header->magic == (uint32_t)MAGIC_1_18;
    cursor_take(&rest, is_old ? 3 : 7);
    if (cursor_integer(&rest, 1) <= TREE_DATA || function->data_count <= INDEX_TABLE)
        return;
    int64_t index = value_at(table->bytes, header, (uint32_t)word_at(rest, 4 * INDEX_TABLE), offset);
    uint64_t tree = word_at(rest, 4 * ((uint64_t)function->data_count + TREE_DATA));
    if (index < 0)
        return;
    struct cursor call =
        from(table->function_data, tree + (uint64_t)index * (is_old ? 20 : 16) + (is_old ? 12 : 4));
    uint64_t name = cursor_integer(&call, 4), call_offset = cursor_integer(&call, 4);
    if (call.failed || call_offset >= place->end - place->start)
        return;
    place->inlined = text_at(table->bytes, header->names + name);
    place->call = place->start + call_offset;
}

bool go_table_find(const struct go_table *whole, uint64_t address, struct go_place *place)
{
    struct cursor table = whole->bytes;
    struct go_header header;
    struct cursor start = table;
    if (!cursor_read(&start, &header, sizeof header) || (header.magic | 1) != (uint32_t)MAGIC_1_20 ||
        header.function_count > table.left / 8)
        return false;
    uint64_t text = header.text ? header.text : whole->text;
    struct cursor functions = from(table, header.functions);
    size_t low = 0, high = header.function_count + 1; /* a last entry gives the end */
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (text + word_at(functions, 8 * middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    struct go_function function;
    struct cursor found = from(functions, low ? word_at(functions, 8 * low - 4) : UINT64_MAX);
    if (low > header.function_count || !cursor_read(&found, &function, sizeof function))
        return false;

    uint64_t offset = address - text - function.entry;
    int64_t file = value_at(table, &header, function.files, offset);
    *place = (struct go_place){
        .start = text + function.entry,
        .end = text + word_at(functions, 8 * low),
        .function = text_at(table, header.names + function.name),
        .line = (int)value_at(table, &header, function.lines, offset),
        .frame_size = value_at(table, &header, function.frame_sizes, offset),
    };
    if (file >= 0)
        place->file = text_at(table, header.files +
                                         word_at(table, header.units + 4 * (function.unit + (uint64_t)file)));
    find_inlined_call(whole, &header, found, &function, offset, place);
    return place->function != NULL;
}
