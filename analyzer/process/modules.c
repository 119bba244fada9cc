/* Builds the module list from NT_FILE, the auxiliary vector and the loader's list. */
#include "analyzer/process/layout.h"
#include "analyzer/process/loader.h"
#include "analyzer/process/memory.h"
#include "base/text.h"

#include <ctype.h>

enum { MOST_PROBES = 2 * MOST_MODULES };
enum { MANY_MAPPINGS = 400 }; /* about a hundred libraries */

/* "1.2.3" of libz.so.1.2.3. A lone number is the ABI's and says nothing of the release. */
static const char *version_in_name(const char *name)
{
    const char *suffix = strstr(name, ".so.");
    return suffix && isdigit((unsigned char)suffix[4]) && strchr(suffix + 4, '.') ? suffix + 4 : NULL;
}

static void set_path(struct process *process, struct module *module, const char *path)
{
    if (!path || !*path)
        return;
    module->path = path_without_deleted(arena_copy(&process->arena, path));
    module->name = path_base_name(module->path);
    if (!module->version)
        module->version = version_in_name(module->name);
}

static struct module *insert(struct process *process, const struct module *module)
{
    struct module *before = vector_floor(&process->modules, module->start);
    size_t at = before ? (size_t)(before - process->modules.items) + 1 : 0;
    if ((before && before->end > module->start) || process->modules.count == MOST_MODULES)
        return NULL;
    struct module *slot = vector_insert(&process->modules, at);
    *slot = *module;
    return slot;
}

/* Where the header is gone or was remapped, any mapping in the module's range tells its file. */
static const char *path_within(const struct core *core, const struct module *module)
{
    const struct mapping *mapping = core_mapping(core, module->start);
    if (!mapping || text_starts_with(mapping->path, "/anon_hugepage") ||
        text_starts_with(mapping->path, "/memfd:")) {
        const struct mapping *data = core_mapping(core, module->data_start);
        mapping = data ? data : mapping;
    }
    return mapping ? mapping->path : NULL;
}

static struct module *add_by_header(struct process *process, uint64_t start)
{
    struct module module = {.start = start};
    if (!start || module_at(process, start) || !module_read_header(process, &module) ||
        !module_is_real_load(process, &module))
        return NULL;
    set_path(process, &module, path_within(&process->core, &module));
    return insert(process, &module);
}

/* Without its segment table, a module is a run of mappings of one file of which one may be executable. */
static void add_by_mappings(struct process *process, const struct mapping *first)
{
    const struct core *core = &process->core;
    const struct mapping *last = first, *end = core->mappings.items + core->mappings.count;
    struct module module = {.start = first->start, .bias = first->start};
    uint32_t magic;
    if (core_read(core, first->start, &magic, sizeof magic) != ABSENT &&
        !module_read_header_without_table(process, &module))
        return;
    bool may_run = false;
    for (; last < end && last - first < MOST_PROGRAM_HEADERS && !strcmp(last->path, first->path); last++) {
        const struct segment *segment = core_segment(core, last->start);
        if ((module.data_end && !last->offset) || module_at(process, last->start))
            break; /* a second load */
        may_run |= segment ? segment->flags & PF_X : last > first;
        if (segment && segment->flags & PF_W) {
            module.data_start = module.data_end ? module.data_start : last->start;
            module.data_end = MAX(module.data_end, last->end);
        }
        module.end = last->end;
    }
    set_path(process, &module, first->path);
    if (may_run && module.end <= HIGHEST_ADDRESS)
        insert(process, &module);
}

static bool may_start_module(const struct mapping *mapping, const struct segment *segment)
{
    return !mapping->offset && !(segment && (segment->flags & (PF_W | PF_X)) == PF_W);
}

/* A header and its notes seldom pass a kibibyte. With hundreds of libraries, their whole pages would be most
 * of what a ranged reading fetches. */
static void expect_headers(const struct core *core)
{
    if (!image_is_sparse(core->image) || core->mappings.count < MANY_MAPPINGS)
        return;
    GUARD(vector_release) range_list ranges = {0};
    FOR_EACH (mapping, &core->mappings)
        if (ranges.count < MOST_PROBES && may_start_module(mapping, core_segment(core, mapping->start)))
            core_locate(core, mapping->start, KIB, &ranges);
    FOR_EACH (range, &ranges)
        image_prefetch_little(core->image, range->offset, range->size);
}

static void add_mapped_files(struct process *process, bool with_header)
{
    const struct core *core = &process->core;
    size_t probes = 0;
    FOR_EACH (mapping, &core->mappings) {
        if (!may_start_module(mapping, core_segment(core, mapping->start)) ||
            module_at(process, mapping->start) || probes++ > MOST_PROBES)
            continue;
        if (with_header)
            add_by_header(process, mapping->start);
        else
            add_by_mappings(process, mapping);
    }
}

static const char *text_at(struct process *process, uint64_t address)
{
    char text[PAGE];
    return memory_text(process, address, text, sizeof text) ? arena_copy(&process->arena, text) : NULL;
}

/* A module that only the loader or the kernel tells of: it reaches at least to the end of `inside`. */
static struct module *add_bare(struct process *process, uint64_t start, uint64_t inside)
{
    const struct segment *segment = core_segment(&process->core, inside);
    struct module module = {.start = start, .bias = start, .end = segment ? segment->end : 0};
    return start && module.end > start ? insert(process, &module) : NULL;
}

static void add_program(struct process *process)
{
    const struct core *core = &process->core;
    uint64_t start = core_auxv(core, AT_PHDR) & -(uint64_t)PAGE, entry = core_auxv(core, AT_ENTRY);
    if (!module_at(process, entry) && !add_by_header(process, start))
        add_bare(process, start, entry);
    struct module *program = module_at(process, entry);
    if (program && !program->path)
        set_path(process, program, text_at(process, core_auxv(core, AT_EXECFN)));
    if (program && !program->path)
        set_path(process, program, core->command);
}

static void add_linked(struct process *process)
{
    GUARD(vector_release) link_list links = {0};
    process->program = module_at(process, core_auxv(&process->core, AT_ENTRY));
    loader_links(process, &links);
    process->listed_by_loader = true;
    process->program = NULL;
    FOR_EACH (link, &links) {
        struct module *module = module_at(process, link->entry.dynamic);
        if (!module && !(module = add_by_header(process, link->entry.bias)))
            module = add_bare(process, link->entry.bias, link->entry.dynamic);
        if (module && !module->path)
            set_path(process, module, text_at(process, link->entry.name));
    }
}

static bool lacks_a_library(const struct process *process)
{
    FOR_EACH (mapping, &process->core.mappings)
        if (mapping->offset && strstr(path_base_name(mapping->path), ".so") &&
            !module_at(process, mapping->start))
            return true;
    return !process->core.mappings.count;
}

/* Run as "ld.so PROGRAM", the loader is what the kernel started. */
static void name_program(struct process *process)
{
    process->program = module_at(process, core_auxv(&process->core, AT_ENTRY));
    process->loader = module_at(process, core_auxv(&process->core, AT_BASE));
    struct module *started = process->program;
    if (process->loader || !started || started->has_interpreter ||
        !(text_starts_with(started->name, "ld-") || text_starts_with(started->name, "ld.so")))
        return;
    process->loader = started;
    FOR_EACH (module, &process->modules)
        if (module->has_interpreter && module->name && !strstr(module->name, ".so"))
            process->program = module;
}

void process_list_modules(struct process *process)
{
    const struct core *core = &process->core;
    expect_headers(core);
    if (core->mappings.count >= MANY_MAPPINGS && image_incomplete(core->image))
        return;
    add_mapped_files(process, true);
    add_mapped_files(process, false);
    struct module *vdso = add_by_header(process, core_auxv(core, AT_SYSINFO_EHDR));
    if (vdso) {
        vdso->is_vdso = true;
        vdso->path = vdso->name = "[vdso]";
    }
    if (image_incomplete(core->image))
        return;
    add_program(process);
    add_by_header(process, core_auxv(core, AT_BASE));
    if (lacks_a_library(process))
        add_linked(process);
    /* The loader's list may be cut or overwritten; a lone dumped page is the kernel's sign of a header. */
    for (size_t i = 0; !core->mappings.count && i < MIN(core->segments.count, MOST_PROBES); i++)
        if (!(core->segments.items[i].flags & PF_W) && core->segments.items[i].saved)
            add_by_header(process, core->segments.items[i].start);
    name_program(process);
}
