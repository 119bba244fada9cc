#include "analyzer/process/loader.h"

#include "analyzer/process/memory.h"

enum { MOST_DYNAMIC_ENTRIES = 512 };

uint64_t module_dynamic_entry(struct process *process, const struct module *module, int64_t tag)
{
    Elf64_Dyn entries[16];
    for (size_t read = 0, count = COUNT_OF(entries); module->dynamic && count && read < MOST_DYNAMIC_ENTRIES;
         read += count) {
        count = memory_read_some(process, module->dynamic + read * sizeof *entries, entries, sizeof entries) /
                sizeof *entries;
        for (size_t i = 0; i < count; i++)
            if (entries[i].d_tag == tag || !entries[i].d_tag)
                return entries[i].d_tag ? entries[i].d_un.d_val : 0;
    }
    return 0;
}

uint64_t loader_head(struct process *process)
{
    struct module *program = process->program;
    if (program && !program->text_end)
        module_build(process, program);
    return program ? module_dynamic_entry(process, program, DT_DEBUG) : 0;
}

void loader_links(struct process *process, link_list *links)
{
    uint64_t head = loader_head(process), next, previous = 0;
    if (!head || !memory_word(process, head + FIRST_LINK_AT, &next))
        return;
    struct link_entry entry;
    while (links->count < MOST_MODULES && memory_read(process, next, &entry, sizeof entry) &&
           entry.previous == previous) {
        *vector_add(links) = (struct loader_link){next, entry};
        previous = next;
        next = entry.next;
    }
}

/* The loader's symbol and string tables are small enough to lie in its first page, which cores hold. */
static uint64_t variable_in_core(struct process *process, const struct module *module, const char *name)
{
    uint8_t page[PAGE];
    uint64_t tables[] = {module_dynamic_entry(process, module, DT_SYMTAB),
                         module_dynamic_entry(process, module, DT_STRTAB)};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        tables[i] -= tables[i] >= module->start ? module->start : 0;
    if (!tables[0] || tables[0] >= tables[1] || tables[1] >= PAGE ||
        core_read(&process->core, module->start, page, PAGE) != PRESENT)
        return 0;
    struct cursor symbols = cursor_over(page + tables[0], tables[1] - tables[0]);
    size_t size = strlen(name) + 1;
    for (Elf64_Sym symbol; cursor_read(&symbols, &symbol, sizeof symbol);)
        if (symbol.st_shndx != SHN_UNDEF && tables[1] + symbol.st_name + size <= PAGE &&
            !memcmp(page + tables[1] + symbol.st_name, name, size))
            return symbol.st_value;
    return 0;
}

uint64_t module_variable(struct process *process, struct module *module, const char *name)
{
    if (!module)
        return 0;
    uint64_t linked = module == process->loader ? variable_in_core(process, module, name) : 0;
    struct build *build = linked ? NULL : module_build(process, module);
    if (build)
        linked = build_variable(build, name);
    return linked ? linked + module->bias : 0;
}
