#include "analyzer/forensics/pages.h"

#include "base/text.h"

/* The pages are in no file's mapping, but they may well lie in a gap between the segments of a module. */
static bool is_anonymous_page(struct process *process, uint64_t address)
{
    return address && address % PAGE == 0 && !core_mapping(&process->core, address) &&
           memory_allows(process, address, PF_W);
}

struct found_pages find_pages(struct process *process, uint64_t start, size_t size, page_head_test *test)
{
    char head[PAGE_HEAD_SIZE];
    core_expect(&process->core, start, size);
    for (uint64_t word, slot = start; slot - start < size; slot += 8)
        if (core_read(&process->core, slot, &word, sizeof word) == PRESENT &&
            is_anonymous_page(process, word) && memory_read(process, word, head, sizeof head) && test(head))
            return (struct found_pages){word, slot};
    return (struct found_pages){0};
}

struct module *module_named(const struct process *process, const char *prefix)
{
    FOR_EACH (module, &process->modules)
        if (text_starts_with(module->name, prefix))
            return module;
    return NULL;
}
