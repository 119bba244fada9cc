#include "analyzer/symbols/symtab.h"

#include "base/buffer.h"
#include "base/text.h"

#include <lzma.h>

#define MOST_EMBEDDED_BYTES (256 * MIB)

struct symbol_walk {
    const struct elf_file *file;
    Elf_Scn *section;
    GElf_Shdr header;
    struct cursor entries;
};

static bool next_table(struct symbol_walk *walk)
{
    while (walk->file && (walk->section = elf_nextscn(walk->file->elf, walk->section))) {
        if (!gelf_getshdr(walk->section, &walk->header) ||
            (walk->header.sh_type != SHT_SYMTAB && walk->header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_rawdata(walk->section, NULL);
        if (data) {
            walk->entries = cursor_over(data->d_buf, data->d_size);
            return true;
        }
    }
    return false;
}

static bool next_defined(struct symbol_walk *walk, Elf64_Sym *entry)
{
    do {
        while (cursor_read(&walk->entries, entry, sizeof *entry))
            if (entry->st_shndx != SHN_UNDEF && entry->st_value)
                return true;
    } while (next_table(walk));
    return false;
}

static const char *name_of(const struct symbol_walk *walk, const Elf64_Sym *entry)
{
    return elf_strptr(walk->file->elf, walk->header.sh_link, entry->st_name);
}

/* Assembly often leaves its functions without a type or a size. Such a label reaches at most to the end of
 * its section; symtab_sort cuts it at the next symbol. */
static uint64_t end_of_label(const struct elf_file *file, const Elf64_Sym *entry)
{
    GElf_Shdr section;
    bool in_code =
        gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &section) && section.sh_flags & SHF_EXECINSTR;
    return in_code ? section.sh_addr + section.sh_size : 0;
}

/* A linker that folds identical functions leaves all their names at one address. */
static bool may_be_twin(const Elf64_Sym *entry, const char *name)
{
    bool is_mangled = text_starts_with(name, "_Z");
    bool is_alias =
        !is_mangled && (*name == '_' || strchr(name, '@') || ELF64_ST_BIND(entry->st_info) == STB_WEAK);
    return ELF64_ST_TYPE(entry->st_info) == STT_FUNC && entry->st_size && !is_alias;
}

void symtab_twins_at(const struct elf_file *file, uint64_t start, text_list *names)
{
    struct symbol_walk walk = {.file = file};
    for (Elf64_Sym entry; next_defined(&walk, &entry);) {
        const char *name =
            entry.st_value == start && walk.header.sh_type == SHT_SYMTAB ? name_of(&walk, &entry) : NULL;
        if (name && may_be_twin(&entry, name))
            *vector_add(names) = name;
    }
}

enum { RANK_UNSIZED = 1 << 20 };

void symtab_add(symbol_list *symbols, const struct elf_file *file)
{
    struct symbol_walk walk = {.file = file};
    for (Elf64_Sym entry; next_defined(&walk, &entry);) {
        int type = ELF64_ST_TYPE(entry.st_info), binding = ELF64_ST_BIND(entry.st_info);
        const char *name =
            type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE ? name_of(&walk, &entry) : NULL;
        /* .dynsym leaves out most functions, so a label in it says nothing about what follows. */
        if (!name || !*name || *name == '$' || *name == '.' ||
            (!entry.st_size && walk.header.sh_type == SHT_DYNSYM))
            continue;
        uint64_t end = entry.st_size ? entry.st_value + entry.st_size : end_of_label(file, &entry);
        /* A sanitizer's wrapper must not pass for the function of libc whose name it also has. */
        int underscores =
            name[1] == 'Z' || text_starts_with(name, "__interceptor_") ? 0 : (int)MIN(strspn(name, "_"), 3);
        int scope = binding == STB_GLOBAL ? 0 : binding == STB_WEAK ? 1 : 2;
        int rank =
            !entry.st_size * RANK_UNSIZED + (underscores << 12) + (scope << 10) + (int)strnlen(name, 64);
        if (end > entry.st_value)
            *vector_add(symbols) =
                (struct symbol){entry.st_value, end, name, rank,
                                walk.header.sh_type == SHT_SYMTAB && may_be_twin(&entry, name)};
    }
}

static int by_start_then_rank(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : strcmp(a->name, b->name);
}

void symtab_sort(symbol_list *symbols)
{
    vector_sort(symbols, by_start_then_rank);
    size_t kept = 0;
    FOR_EACH (symbol, symbols) {
        struct symbol *last = kept ? &symbols->items[kept - 1] : NULL;
        bool inner_label =
            last && symbol->rank >= RANK_UNSIZED && last->rank < RANK_UNSIZED && symbol->start < last->end;
        if (last && last->start == symbol->start && symbol->may_be_twin &&
            strcmp(last->name, symbol->name) != 0)
            last->is_shared = true;
        if (last && (last->start == symbol->start || inner_label))
            continue;
        if (last && last->rank >= RANK_UNSIZED)
            last->end = MIN(last->end, symbol->start);
        symbols->items[kept++] = *symbol;
    }
    symbols->count = kept;
}

const struct symbol *symtab_find(const symbol_list *symbols, uint64_t address)
{
    const struct symbol *symbol = vector_floor(symbols, address);
    return symbol && address < symbol->end ? symbol : NULL;
}

/* `name` is an offset into the binary or, past its size, into the debug file. */
struct kept_symbol {
    uint64_t start, end, name, is_shared;
};

bool symtab_load(symbol_list *symbols, const struct found_files *files, const struct disk_slot *disk)
{
    GUARD(disk_entry_close) struct disk_entry entry = {0};
    if (!disk_entry_open(disk, "symbols", &entry))
        return false;
    struct cursor in = disk_entry_next(&entry);
    uint64_t binary_size = files->binary ? files->binary->size : 0;
    for (struct kept_symbol kept; cursor_read(&in, &kept, sizeof kept);) {
        const struct elf_file *file = kept.name < binary_size ? files->binary : files->debug;
        uint64_t offset = kept.name < binary_size ? kept.name : kept.name - binary_size;
        if (file && offset < file->size)
            *vector_add(symbols) = (struct symbol){kept.start, kept.end, (const char *)file->bytes + offset,
                                                   .is_shared = kept.is_shared};
    }
    return true;
}

static bool offset_in(const struct elf_file *file, const char *name, uint64_t *offset)
{
    *offset = file ? (uintptr_t)name - (uintptr_t)file->bytes : 0;
    return file && *offset < file->size;
}

void symtab_keep(const symbol_list *symbols, const struct found_files *files, const struct disk_slot *disk)
{
    enum { WORTH_KEEPING = 256 };
    GUARD(vector_release) VECTOR(struct kept_symbol) all = {0};
    if (!disk->cache || symbols->count < WORTH_KEEPING)
        return;
    FOR_EACH (symbol, symbols) {
        struct kept_symbol *kept = vector_add(&all);
        *kept = (struct kept_symbol){symbol->start, symbol->end, .is_shared = symbol->is_shared};
        if (offset_in(files->binary, symbol->name, &kept->name))
            continue;
        /* Names that had to be unpacked are in neither file. */
        if (!offset_in(files->debug, symbol->name, &kept->name))
            return;
        kept->name += files->binary ? files->binary->size : 0;
    }
    disk_entry_put(disk, "symbols", all.items, all.count * sizeof *all.items);
}

uint64_t symtab_address_of(const struct elf_file *file, const char *name)
{
    struct symbol_walk walk = {.file = file};
    size_t length = strlen(name);
    for (Elf64_Sym entry; next_defined(&walk, &entry);) {
        const char *found = name_of(&walk, &entry);
        if (text_starts_with(found, name) && (!found[length] || found[length] == '@'))
            return entry.st_value;
    }
    return 0;
}

struct elf_file *symtab_open_embedded(const struct elf_file *file)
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
