#include "analyzer/variables/globals.h"

#include "analyzer/symbols/demangle.h"
#include "analyzer/symbols/die.h"
#include "analyzer/unwind/code.h"
#include "base/text.h"

enum { MOST_NAMESPACES = 32 };

struct data_symbol {
    const char *name; /* mangled, and perhaps with "@VERSION" */
    uint64_t start, size;
};

static Elf_Data *section_data(Elf_Scn *section, uint32_t type, GElf_Shdr *header)
{
    return section && gelf_getshdr(section, header) && header->sh_type == type ? elf_getdata(section, NULL)
                                                                               : NULL;
}

static bool search_table(const struct elf_file *file, uint32_t type, uint64_t linked,
                         struct data_symbol *found)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));) {
        Elf_Data *data = section_data(section, type, &header);
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || !symbol.st_shndx ||
                linked - symbol.st_value >= symbol.st_size)
                continue;
            *found = (struct data_symbol){elf_strptr(file->elf, header.sh_link, symbol.st_name),
                                          symbol.st_value, symbol.st_size};
            return found->name != NULL;
        }
    }
    return false;
}

static bool find_symbol(const struct build *build, uint64_t linked, struct data_symbol *found)
{
    return build && (search_table(build->files.binary, SHT_SYMTAB, linked, found) ||
                     search_table(build->files.debug, SHT_SYMTAB, linked, found) ||
                     search_table(build->files.binary, SHT_DYNSYM, linked, found));
}

static const char *without_version(struct arena *arena, const char *symbol)
{
    return arena_copy_span(arena, symbol, strcspn(symbol, "@"));
}

/* Compilers number static variables: "lock.0". */
static const char *source_name(struct arena *arena, const char *symbol)
{
    return demangle_function(arena, arena_copy_span(arena, symbol, strcspn(symbol, "@.")));
}

const char *global_name(struct process *process, struct arena *arena, uint64_t address)
{
    uint64_t linked;
    struct data_symbol symbol;
    const struct build *build = build_at(process, address, &linked);
    return find_symbol(build, linked, &symbol) && symbol.start == linked ? source_name(arena, symbol.name)
                                                                         : NULL;
}

static const char *symbol_numbered(const struct elf_file *file, size_t table, int number)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *data = section_data(elf_getscn(file->elf, table), SHT_DYNSYM, &header);
    return number && data && gelf_getsym(data, number, &symbol)
               ? elf_strptr(file->elf, header.sh_link, symbol.st_name)
               : NULL;
}

static bool fills_linkage_table(uint64_t machine, uint64_t type)
{
    if (machine == EM_X86_64)
        return type == R_X86_64_GLOB_DAT || type == R_X86_64_JUMP_SLOT;
    return type == R_AARCH64_GLOB_DAT || type == R_AARCH64_JUMP_SLOT;
}

/* The symbol whose address the loader puts in a slot of the linkage table, or NULL. */
static const char *symbol_linked_at(struct process *process, uint64_t slot)
{
    uint64_t linked;
    const struct build *build = build_at(process, slot, &linked);
    const struct elf_file *file = build ? build->files.binary : NULL;
    GElf_Shdr header;
    GElf_Rela entry;
    for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));) {
        Elf_Data *data = section_data(section, SHT_RELA, &header);
        for (int i = 0; data && gelf_getrela(data, i, &entry); i++)
            if (entry.r_offset == linked &&
                fills_linkage_table(file->header->e_machine, GELF_R_TYPE(entry.r_info)))
                return symbol_numbered(file, header.sh_link, (int)GELF_R_SYM(entry.r_info));
    }
    return NULL;
}

/* The linkage table has the name that the source used, where the callee may be one variant of many. */
const char *global_callee_name(struct process *process, struct arena *arena, uint64_t returns_to)
{
    struct call_site site = code_call_before(process, returns_to);
    const char *linked = site.slot ? symbol_linked_at(process, site.slot) : NULL;
    if (linked)
        return demangle_function(arena, linked);
    return site.target ? code_name(process, site.target) : NULL;
}

/* A unit knows its own variables by their address, and those of other units by their symbol. */
static bool describes(Dwarf_Die variable, const struct data_symbol *symbol)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    uint64_t start;
    if (symbol->start && dwarf_attr(&variable, DW_AT_location, &attribute))
        return !dwarf_getlocation(&attribute, &operations, &count) && count == 1 &&
               scopes_address(&attribute, operations, &start) && start == symbol->start;
    const char *linkage = die_text(&variable, DW_AT_linkage_name);
    return die_attribute(&variable, DW_AT_external, &attribute) &&
           text_equal(linkage ?: die_name(variable), symbol->name);
}

static Dwarf_Die search_namespace(Dwarf_Die scope, const struct data_symbol *symbol, int depth)
{
    Dwarf_Die found = {0};
    FOR_EACH_CHILD (child, depth < MOST_NAMESPACES ? scope : found) {
        if (die_tag(child) == DW_TAG_variable && describes(child, symbol))
            return child;
        if (die_tag(child) == DW_TAG_namespace && (found = search_namespace(child, symbol, depth + 1)).addr)
            break;
    }
    return found;
}

static Dwarf_Die find_variable(const struct scopes *scopes, const struct data_symbol *symbol)
{
    FOR_EACH (variable, &scopes->variables)
        if (die_tag(variable->die) == DW_TAG_variable && describes(variable->die, symbol))
            return variable->die;
    Dwarf_Die function = scopes->function, unit;
    return dwarf_diecu(&function, &unit, NULL, NULL) ? search_namespace(unit, symbol, 0) : (Dwarf_Die){0};
}

/* The term keeps its offset into the variable. */
static void name_variable(struct arena *arena, const struct scopes *scopes, struct data_symbol symbol,
                          struct term *address)
{
    symbol.name = without_version(arena, symbol.name);
    Dwarf_Die variable = find_variable(scopes, &symbol);
    address->style = TERM_OBJECT;
    address->text = die_name(variable) ?: source_name(arena, symbol.name);
    address->type = type_of(variable);
}

bool global_address(struct process *process, struct arena *arena, const struct scopes *scopes,
                    struct term *address)
{
    uint64_t linked;
    struct data_symbol symbol;
    if (!scopes->function.addr || build_at(process, address->offset, &linked) != scopes->build ||
        !find_symbol(scopes->build, linked, &symbol))
        return false;
    address->offset = linked - symbol.start;
    name_variable(arena, scopes, symbol, address);
    return true;
}

struct term global_load(struct process *process, struct arena *arena, const struct scopes *scopes,
                        struct term address, unsigned size)
{
    if (global_address(process, arena, scopes, &address))
        return term_load(arena, address, size);
    const char *symbol =
        scopes->function.addr && !address.index.scale ? symbol_linked_at(process, address.offset) : NULL;
    if (!symbol)
        return term_unknown(0);
    address.offset = 0;
    name_variable(arena, scopes, (struct data_symbol){symbol}, &address);
    return address;
}
