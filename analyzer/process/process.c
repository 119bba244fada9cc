#include "analyzer/process/process.h"

enum outcome process_open(struct process *process, struct image *image, struct error *error)
{
    enum outcome outcome = core_read_segments(&process->core, image, error);
    process->arch = process->core.arch;
    return outcome == OUTCOME_DONE ? core_read_notes(&process->core, error) : outcome;
}

void process_release(struct process *process)
{
    core_release(&process->core);
    vector_release(&process->modules);
    arena_release(&process->arena);
}

struct module *module_at(const struct process *process, uint64_t address)
{
    struct module *module = vector_floor(&process->modules, address);
    return module && address < module->end ? module : NULL;
}
