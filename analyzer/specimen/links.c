#include "analyzer/specimen/links.h"

#include "analyzer/process/loader.h"

uint64_t links_root(struct process *process)
{
    if (process->listed_by_loader || process->core.original.core_size || !process->program)
        return 0;
    FOR_EACH (module, &process->modules)
        if (!module->header_size || !module->path)
            return 0;
    uint64_t head = loader_head(process);
    return head ? head + FIRST_LINK_AT : 0;
}

/* Each link is followed by its name. */
static uint64_t append_link(struct buffer *out, const struct module *module, const char *name,
                            uint64_t address, uint64_t previous, bool last)
{
    static const char PADDING[8];
    size_t length = strlen(name), padding = sizeof PADDING - length % sizeof PADDING;
    uint64_t name_at = address + sizeof(struct link_entry), next = name_at + length + padding;
    struct link_entry entry = {module->bias, name_at, module->dynamic, last ? 0 : next, previous};
    buffer_append(out, &entry, sizeof entry);
    buffer_append(out, name, length);
    buffer_append(out, PADDING, padding);
    return next;
}

void links_make(const struct process *process, struct buffer *out)
{
    GUARD(vector_release) VECTOR(const struct module *) linked = {0};
    *vector_add(&linked) = process->program;
    FOR_EACH (module, &process->modules)
        if (module != process->program && module->dynamic && !module->is_vdso)
            *vector_add(&linked) = module;
    uint64_t address = MADE_LINKS_ADDRESS, previous = 0;
    for (size_t i = 0; i < linked.count; i++) {
        const struct module *module = linked.items[i];
        uint64_t next =
            append_link(out, module, i ? module->path : "", address, previous, i + 1 == linked.count);
        previous = address;
        address = next;
    }
}
