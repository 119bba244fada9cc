#include "analyzer/symbols/symtab.h"

#include "analyzer/symbols/symbol_table.h"
#include "base/text.h"

/* A reference to a symbol is its table's number, followed by INDEX_BITS of its index there. */
enum { MOST_TABLES = 8, INDEX_BITS = 28, MOST_SYMBOLS = 1 << INDEX_BITS };
enum { SYMBOLS_A_BUCKET = 8, WORTH_KEEPING = 2048 };
static const char ENTRY[] = "symbols";

struct symtab {
    struct elf_file *embedded;
    struct symbol_table tables[MOST_TABLES];
    size_t table_count, symbol_count;

    /* Each bucket is 1 << shift bytes of the code. The first and the last also hold what lies outside it. */
    uint64_t lowest;
    unsigned shift;
    size_t bucket_count;

    /* For each bucket, where in `index` its references start; then where the last one's end; then all those.
     */
    const uint32_t *index;
    size_t index_length;
    uint32_t *made;         /* holds the index, ... */
    struct disk_entry kept; /* ... or this does */
};

static void add_tables(struct symtab *symtab, const struct elf_file *file)
{
    for (struct symbol_table table = {file};
         symtab->table_count < MOST_TABLES && symbol_table_next(&table);) {
        table.count = MIN(table.count, MOST_SYMBOLS);
        symtab->tables[symtab->table_count++] = table;
        symtab->symbol_count += table.count;
    }
}

static void choose_buckets(struct symtab *symtab, const struct elf_file *file)
{
    uint64_t lowest = UINT64_MAX, highest = 0;
    for (size_t i = 0; file && i < file->segment_count; i++) {
        const Elf64_Phdr *segment = &file->segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            lowest = MIN(lowest, segment->p_vaddr);
            highest = MAX(highest, segment->p_vaddr + segment->p_memsz);
        }
    }
    symtab->lowest = MIN(lowest, highest);
    while ((highest - symtab->lowest) >> symtab->shift > symtab->symbol_count / SYMBOLS_A_BUCKET + 1)
        symtab->shift++;
    symtab->bucket_count = ((highest - symtab->lowest) >> symtab->shift) + 1;
}

static size_t bucket_of(const struct symtab *symtab, uint64_t address)
{
    return MIN((address - MIN(address, symtab->lowest)) >> symtab->shift, symtab->bucket_count - 1);
}

/* .dynsym leaves out most functions, so a label in it says nothing about what follows. */
static bool may_be_function(const struct symbol_table *table, const Elf64_Sym *entry)
{
    int type = ELF64_ST_TYPE(entry->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) && symbol_is_defined(entry) &&
           (entry->st_size || !table->is_dynamic);
}

/* Advances each function's bucket's number in `places`, and first stores it there if `index` is given. */
static void distribute(const struct symtab *symtab, uint32_t *restrict places, uint32_t *restrict index)
{
    for (size_t number = 0; number < symtab->table_count; number++) {
        const struct symbol_table *table = &symtab->tables[number];
        for (size_t i = 0; i < table->count; i++) {
            Elf64_Sym entry = symbol_table_entry(table, i);
            if (!may_be_function(table, &entry))
                continue;
            uint32_t place = places[bucket_of(symtab, entry.st_value)]++;
            if (index)
                index[place] = (uint32_t)(number << INDEX_BITS | i);
        }
    }
}

static void make_index(struct symtab *symtab)
{
    size_t head = symtab->bucket_count + 1;
    GUARD(free) uint32_t *places = must_allocate(head, sizeof *places);
    distribute(symtab, places + 1, NULL);
    places[0] = (uint32_t)head;
    for (size_t i = 1; i < head; i++)
        places[i] += places[i - 1];
    symtab->index_length = places[head - 1];
    symtab->index = symtab->made = must_resize(NULL, symtab->index_length, sizeof *symtab->made);
    memcpy(symtab->made, places, head * sizeof *places);
    distribute(symtab, places, symtab->made);
}

static bool load_index(struct symtab *symtab, const struct disk_slot *disk)
{
    if (!disk_entry_open(disk, ENTRY, &symtab->kept))
        return false;
    struct cursor record = disk_entry_next(&symtab->kept);
    symtab->index = (const void *)record.at;
    symtab->index_length = record.left / sizeof *symtab->index;
    return symtab->index_length > symtab->bucket_count;
}

struct symtab *symtab_open(const struct found_files *files, const struct disk_slot *disk)
{
    struct symtab *symtab = NEW(struct symtab);
    symtab->embedded = files->debug ? NULL : symbol_file_embedded_in(files->binary);
    add_tables(symtab, files->binary);
    add_tables(symtab, files->debug);
    add_tables(symtab, symtab->embedded);
    choose_buckets(symtab, files->binary ?: files->debug);
    bool is_worth_keeping = symtab->symbol_count >= WORTH_KEEPING;
    if (is_worth_keeping && load_index(symtab, disk))
        return symtab;
    make_index(symtab);
    if (is_worth_keeping)
        disk_entry_put(disk, ENTRY, symtab->index, symtab->index_length * sizeof *symtab->index);
    return symtab;
}

void symtab_close(struct symtab *symtab)
{
    if (!symtab)
        return;
    disk_entry_close(&symtab->kept);
    elf_file_close(symtab->embedded);
    free(symtab->made);
    free(symtab);
}

uint64_t symtab_weight(const struct symtab *symtab)
{
    if (!symtab)
        return 0;
    return symtab->index_length * sizeof *symtab->index + (symtab->embedded ? symtab->embedded->size : 0);
}

/* Goes through the symbols of one bucket. Set only the first two members. */
struct bucket_walk {
    const struct symtab *symtab;
    size_t bucket, done;
    const struct symbol_table *table;
    Elf64_Sym entry;
};

static bool next_in_bucket(struct bucket_walk *walk)
{
    const struct symtab *symtab = walk->symtab;
    size_t at = symtab->index[walk->bucket] + walk->done++;
    if (at >= MIN(symtab->index[walk->bucket + 1], symtab->index_length))
        return false;
    size_t index = symtab->index[at] % MOST_SYMBOLS;
    walk->table = &symtab->tables[(symtab->index[at] >> INDEX_BITS) % MOST_TABLES];
    if (index >= walk->table->count)
        return false;
    walk->entry = symbol_table_entry(walk->table, index);
    return true;
}

/* Assembly often leaves its functions without a type or a size. Such a label reaches at most to the end of
 * its section; symtab_find cuts it at the next symbol. */
static uint64_t end_of_label(const struct elf_file *file, const Elf64_Sym *entry)
{
    GElf_Shdr section;
    bool in_code =
        gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &section) && section.sh_flags & SHF_EXECINSTR;
    return in_code ? section.sh_addr + section.sh_size : 0;
}

/* The symbol that the walk stands at; zeros if it names no code. */
static struct symbol symbol_at(const struct bucket_walk *walk)
{
    const Elf64_Sym *entry = &walk->entry;
    const char *name = symbol_table_name(walk->table, entry);
    if (!*name || *name == '$' || *name == '.')
        return (struct symbol){0};
    uint64_t end = entry->st_size ? entry->st_value + entry->st_size : end_of_label(walk->table->file, entry);
    return end > entry->st_value ? (struct symbol){entry->st_value, end, name} : (struct symbol){0};
}

/* Among aliases, the lowest is the name that people know. */
static int rank_of(const Elf64_Sym *entry, const char *name)
{
    /* A sanitizer's wrapper must not pass for the function of libc whose name it also has. */
    int underscores =
        name[1] == 'Z' || text_starts_with(name, "__interceptor_") ? 0 : (int)MIN(strspn(name, "_"), 3);
    int binding = ELF64_ST_BIND(entry->st_info);
    int scope = (binding != STB_GLOBAL) + (binding != STB_GLOBAL && binding != STB_WEAK);
    return (underscores << 12) + (scope << 10) + (int)strnlen(name, 64);
}

struct candidate {
    struct symbol symbol;
    int rank;
};

/* The later start wins, and then the better name. */
static void offer(struct candidate *best, const struct bucket_walk *walk)
{
    struct symbol symbol = walk->entry.st_value >= best->symbol.start ? symbol_at(walk) : (struct symbol){0};
    if (!symbol.name)
        return;
    int rank = rank_of(&walk->entry, symbol.name);
    if (!best->symbol.name || symbol.start > best->symbol.start || rank < best->rank ||
        (rank == best->rank && strcmp(symbol.name, best->symbol.name) < 0))
        *best = (struct candidate){symbol, rank};
}

/* UINT64_MAX if no symbol starts after the address. */
static uint64_t next_start(const struct symtab *symtab, uint64_t address)
{
    uint64_t next = UINT64_MAX;
    for (size_t i = bucket_of(symtab, address); i < symtab->bucket_count && next == UINT64_MAX; i++)
        for (struct bucket_walk walk = {symtab, i}; next_in_bucket(&walk);)
            if (walk.entry.st_value > address && walk.entry.st_value < next && symbol_at(&walk).name)
                next = walk.entry.st_value;
    return next;
}

/* A linker that folds identical functions leaves all their names at one address. */
static bool may_be_twin(const struct bucket_walk *walk, const char *name)
{
    const Elf64_Sym *entry = &walk->entry;
    bool is_mangled = text_starts_with(name, "_Z");
    bool is_alias =
        !is_mangled && (*name == '_' || strchr(name, '@') || ELF64_ST_BIND(entry->st_info) == STB_WEAK);
    return !walk->table->is_dynamic && ELF64_ST_TYPE(entry->st_info) == STT_FUNC && entry->st_size &&
           !is_alias;
}

void symtab_twins_at(const struct symtab *symtab, uint64_t start, text_list *names)
{
    for (struct bucket_walk walk = {symtab, bucket_of(symtab, start)}; next_in_bucket(&walk);) {
        const char *name = walk.entry.st_value == start ? symbol_at(&walk).name : NULL;
        if (name && may_be_twin(&walk, name))
            *vector_add(names) = name;
    }
}

static bool has_twin(const struct symtab *symtab, const struct symbol *symbol)
{
    GUARD(vector_release) text_list names = {0};
    symtab_twins_at(symtab, symbol->start, &names);
    FOR_EACH (name, &names)
        if (strcmp(*name, symbol->name) != 0)
            return true;
    return false;
}

struct symbol symtab_find(const struct symtab *symtab, uint64_t address)
{
    struct candidate sized = {0}, label = {0};
    for (size_t i = bucket_of(symtab, address) + 1; !sized.symbol.name && i > 0; i--)
        for (struct bucket_walk walk = {symtab, i - 1}; next_in_bucket(&walk);)
            if (walk.entry.st_value <= address)
                offer(walk.entry.st_size ? &sized : &label, &walk);
    /* A label inside a function that has a size is only a place in it. */
    struct symbol symbol = sized.symbol;
    if (label.symbol.name && label.symbol.start >= symbol.end) {
        symbol = label.symbol;
        symbol.end = MIN(symbol.end, next_start(symtab, address));
    }
    if (!symbol.name || address >= symbol.end)
        return (struct symbol){0};
    symbol.is_shared = has_twin(symtab, &symbol);
    return symbol;
}
