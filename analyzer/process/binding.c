/* Ties a module to its files, and only to the right ones. */
#include "analyzer/process/layout.h"
#include "analyzer/process/memory.h"

#define MOST_VDSO_BYTES (256 * KIB)
#define MOST_COPIED_BYTES (16 * MIB)

struct binding_trial {
    struct process *process;
    const struct module *module;
};

/* Stripping changes only what the ELF header says of the sections. */
static bool same_first_page(const struct binding_trial *trial, const struct elf_file *binary)
{
    uint8_t page[PAGE];
    const Elf64_Phdr *first = elf_file_segment(binary, PT_LOAD);
    size_t size = first ? MIN(MIN(first->p_offset + first->p_filesz, binary->size), PAGE) : 0;
    return size > sizeof(Elf64_Ehdr) &&
           core_read(&trial->process->core, trial->module->start, page, size) == PRESENT &&
           !memcmp(page, binary->bytes, offsetof(Elf64_Ehdr, e_shoff)) &&
           !memcmp(page + sizeof(Elf64_Ehdr), binary->bytes + sizeof(Elf64_Ehdr), size - sizeof(Elf64_Ehdr));
}

static bool same_mappings(const struct core *core, const struct module *laid_out,
                          const struct elf_file *binary)
{
    for (size_t i = 0; i < binary->segment_count; i++) {
        const Elf64_Phdr *load = &binary->segments[i];
        uint64_t last = laid_out->bias + load->p_vaddr + load->p_filesz - 1;
        if (load->p_type != PT_LOAD || !load->p_filesz)
            continue;
        const struct mapping *mapping = core_mapping(core, last);
        const struct segment *segment = core_segment(core, last);
        if (mapping ? mapping->offset + (last - mapping->start) != load->p_offset + load->p_filesz - 1
                    : !segment)
            return false;
        if (segment && (segment->flags & PF_X) != (load->p_flags & PF_X))
            return false;
    }
    return true;
}

/* The dynamic section holds the sizes and places of most others. The loader relocates some entries. */
static bool same_dynamic_section(const struct core *core, const struct module *laid_out,
                                 const struct elf_file *binary)
{
    struct cursor entries = elf_file_at(binary, laid_out->dynamic - laid_out->bias, 0);
    Elf64_Dyn linked, loaded;
    for (uint64_t at = laid_out->dynamic; at && cursor_read(&entries, &linked, sizeof linked) && linked.d_tag;
         at += sizeof linked) {
        if (core_read(core, at, &loaded, sizeof loaded) != PRESENT)
            return true;
        uint64_t shift = loaded.d_un.d_val - linked.d_un.d_val;
        if (loaded.d_tag != linked.d_tag || (linked.d_tag != DT_DEBUG && shift && shift != laid_out->bias))
            return false;
    }
    return true;
}

static bool fits(const struct elf_file *binary, void *context)
{
    const struct binding_trial *trial = context;
    const struct core *core = &trial->process->core;
    struct module laid_out = *trial->module;
    uint64_t entry = core_auxv(core, AT_ENTRY);
    bool is_started = entry >= laid_out.start && entry < laid_out.end;
    return binary->header->e_machine == core->arch->machine &&
           module_set_layout(&laid_out, binary->segments, binary->segment_count) &&
           (!laid_out.header_size || same_first_page(trial, binary)) &&
           (!is_started || entry == binary->header->e_entry + laid_out.bias) &&
           same_mappings(core, &laid_out, binary) && same_dynamic_section(core, &laid_out, binary);
}

static struct build *build_from_core(struct process *process, const struct module *module)
{
    /* The section headers lie past the loaded part, in the same mapping. */
    size_t size = MIN(memory_region(process, module->start).end - module->start, MOST_VDSO_BYTES);
    GUARD(free) void *bytes = must_allocate(size, 1);
    if (core_read(&process->core, module->start, bytes, size) != PRESENT)
        return NULL;
    return library_from_bytes(process->library, bytes, size);
}

/* Appends a read-only segment at its place in the file. */
static bool copy_segment(const struct core *core, const struct module *module, const Elf64_Phdr *load,
                         struct buffer *file)
{
    if (load->p_offset > file->limit || load->p_filesz > file->limit)
        return false;
    size_t end = load->p_offset + load->p_filesz, before = file->size;
    if (end > before && !buffer_extend(file, end - before))
        return false;
    if (end > before)
        memset(file->data + before, 0, end - before);
    return core_read(core, module->bias + load->p_vaddr, file->data + load->p_offset, load->p_filesz) ==
           PRESENT;
}

/* With file-backed pages in its coredump_filter, a core holds a module's code and unwind tables. */
static struct build *build_from_segments(struct process *process, const struct module *module)
{
    const struct core *core = &process->core;
    const struct segment *text = module->text_end ? core_segment(core, module->text_end - 1) : NULL;
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_PROGRAM_HEADERS];
    if (!text || module->text_end <= module->start + PAGE || text->start + text->saved < module->text_end ||
        !module_read_segments(process, module, &header, segments))
        return NULL;
    GUARD(buffer_release) struct buffer file = {.limit = MOST_COPIED_BYTES};
    for (const Elf64_Phdr *load = segments; load < segments + header.e_phnum; load++)
        if (load->p_type == PT_LOAD && !(load->p_flags & PF_W) && load->p_filesz &&
            !copy_segment(core, module, load, &file))
            return NULL;
    if (file.size < sizeof header)
        return NULL;
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    memcpy(file.data, &header, sizeof header);
    return library_from_bytes(process->library, file.data, file.size);
}

static struct build *find_build(struct process *process, struct module *module)
{
    if (module->is_vdso)
        return build_from_core(process, module);
    if (module->build_id)
        return library_find(process->library, module->build_id, module->path);
    if (!module->path)
        return NULL;
    struct build *build =
        library_find_by_name(process->library, module->path, fits, &(struct binding_trial){process, module});
    module->matched_by_name = build;
    return build;
}

/* For a module whose segment table the core lacks. */
static void take_layout(struct module *module, const struct found_files *files)
{
    const struct elf_file *file = files->binary ?: files->debug;
    struct module laid_out = *module;
    if (file && module_set_layout(&laid_out, file->segments, file->segment_count))
        *module = laid_out;
}

struct build *module_build(struct process *process, struct module *module)
{
    if (!module->looked_up && process->library) {
        module->looked_up = true;
        module->build = find_build(process, module);
        module->is_from_core = !module->build;
        if (module->is_from_core)
            module->build = build_from_segments(process, module);
        if (module->build && module->build->arch != process->arch)
            module->build = NULL;
        if (module->build && (module->matched_by_name || !module->text_end))
            take_layout(module, &module->build->files);
    }
    return module->build;
}
