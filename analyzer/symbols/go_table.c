#include "analyzer/symbols/go_table.h"

struct go_header {
    uint32_t magic;
    uint8_t padding[2], quantum, pointer_size;
    uint64_t function_count, file_count, text, names, units, files, values, functions;
};

struct go_function {
    uint32_t entry, name, arguments, deferred, frame_sizes, files, lines, data_count, unit;
};

struct cursor go_table_of(const struct elf_file *binary)
{
    struct cursor table = elf_file_section_bytes(binary, ".gopclntab");
    return table.failed ? elf_file_section_bytes(binary, ".data.rel.ro.gopclntab") : table;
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

bool go_table_find(struct cursor table, uint64_t text, uint64_t address, struct go_place *place)
{
    struct go_header header;
    struct cursor start = table;
    if (!cursor_read(&start, &header, sizeof header) || (header.magic | 1) != 0xfffffff1 ||
        header.function_count > table.left / 8)
        return false;
    text = header.text ? header.text : text;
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
    return place->function != NULL;
}
