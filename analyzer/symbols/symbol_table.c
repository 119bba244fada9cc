#include "analyzer/symbols/symbol_table.h"

#include "base/buffer.h"

#include <lzma.h>

#define MOST_EMBEDDED_BYTES (256 * MIB)

static struct cursor names_in(const struct elf_file *file, size_t section_index)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_getscn(file->elf, section_index);
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_STRTAB)
        return (struct cursor){0};
    if (header.sh_flags & SHF_COMPRESSED)
        elf_compress(section, 0, 0);
    const Elf_Data *data = elf_getdata(section, NULL);
    const char *last = data && data->d_buf ? memrchr(data->d_buf, 0, data->d_size) : NULL;
    return last ? cursor_over(data->d_buf, (size_t)(last - (const char *)data->d_buf) + 1)
                : (struct cursor){0};
}

bool symbol_table_next(struct symbol_table *table)
{
    GElf_Shdr header;
    while (table->file && (table->section = elf_nextscn(table->file->elf, table->section))) {
        if (!gelf_getshdr(table->section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        const Elf_Data *data = elf_rawdata(table->section, NULL);
        if (!data || !data->d_buf)
            continue;
        table->entries = data->d_buf;
        table->count = data->d_size / sizeof(Elf64_Sym);
        table->names = names_in(table->file, header.sh_link);
        table->is_dynamic = header.sh_type == SHT_DYNSYM;
        return true;
    }
    return false;
}

uint64_t symbol_address_in(const struct elf_file *file, const char *name)
{
    size_t length = strlen(name);
    for (struct symbol_table table = {file}; symbol_table_next(&table);) {
        for (size_t i = 0; i < table.count; i++) {
            Elf64_Sym entry = symbol_table_entry(&table, i);
            const char *found = symbol_table_name(&table, &entry);
            bool begins_alike = *found == *name && !strncmp(found, name, length);
            if (begins_alike && (!found[length] || found[length] == '@') && symbol_is_defined(&entry))
                return entry.st_value;
        }
    }
    return 0;
}

struct elf_file *symbol_file_embedded_in(const struct elf_file *file)
{
    enum { STEP = 1 << 16 };
    struct cursor packed = elf_file_section_bytes(file, ".gnu_debugdata");
    lzma_stream stream = LZMA_STREAM_INIT;
    if (packed.failed || lzma_stream_decoder(&stream, MOST_EMBEDDED_BYTES, 0) != LZMA_OK)
        return NULL;
    GUARD(buffer_release) struct buffer out = {.limit = MOST_EMBEDDED_BYTES};
    stream.next_in = packed.at;
    stream.avail_in = packed.left;
    lzma_ret result = LZMA_OK;
    while (result == LZMA_OK && (stream.next_out = buffer_extend(&out, STEP))) {
        stream.avail_out = STEP;
        result = lzma_code(&stream, LZMA_FINISH);
        buffer_truncate(&out, out.size - stream.avail_out);
    }
    lzma_end(&stream);
    return result == LZMA_STREAM_END ? elf_file_adopt(TAKE(out.data), out.size) : NULL;
}
