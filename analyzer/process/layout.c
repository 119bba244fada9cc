#include "analyzer/process/layout.h"

#include "record/json.h"

enum { NT_PACKAGE = (int)0xcafe1a7e };

static void widen(uint64_t *start, uint64_t *end, uint64_t from, uint64_t size)
{
    *start = *end ? MIN(*start, from) : from;
    *end = MAX(*end, from + size);
}

bool module_set_layout(struct module *module, const Elf64_Phdr *segments, size_t count)
{
    const Elf64_Phdr *first = NULL;
    for (size_t i = count; i-- > 0;)
        first = segments[i].p_type == PT_LOAD ? &segments[i] : first;
    if (!first)
        return false;
    module->bias = module->start - (first->p_vaddr - first->p_offset);
    module->text_end = module->data_end = module->end = 0;
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
        uint64_t address = segment->p_vaddr + module->bias;
        if (segment->p_type == PT_LOAD)
            module->end = MAX(module->end, address + segment->p_memsz);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            widen(&module->text_start, &module->text_end, address, segment->p_memsz);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W && !module->data_end)
            module->data_offset = segment->p_offset;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            widen(&module->data_start, &module->data_end, address, segment->p_memsz);
        if (segment->p_type == PT_LOAD && segment->p_memsz > segment->p_filesz)
            module->bss_start = address + segment->p_filesz;
        if (segment->p_type == PT_DYNAMIC)
            module->dynamic = address;
        module->has_interpreter |= segment->p_type == PT_INTERP;
    }
    return module->end > module->start && module->end <= HIGHEST_ADDRESS && module->data_start <= module->end;
}

bool module_is_real_load(const struct process *process, const struct module *module)
{
    const struct core *core = &process->core;
    const struct segment *text = module->text_end ? core_segment(core, module->text_start) : NULL;
    const struct mapping *first = core_mapping(core, module->start);
    if (text && !(text->flags & PF_X))
        return false;
    if (!first || !module->data_end || module->data_start < module->start + PAGE)
        return true;
    const struct mapping *data = core_mapping(core, module->data_start);
    if (!data)
        return core_segment(core, module->data_start);
    return data != first && module->data_offset - data->offset == module->data_start - data->start;
}

static const char *package_version(struct process *process, struct cursor notes)
{
    for (struct note note; note_next(&notes, 4, &note);) {
        if (note.type != (uint32_t)NT_PACKAGE || strcmp(note.owner, "FDO"))
            continue;
        const char *text = cursor_text(&note.body);
        json_t *package = text ? json_loads(text, 0, NULL) : NULL;
        const char *version = arena_copy(&process->arena, json_member_text(package, "version"));
        json_decref(package);
        return version;
    }
    return NULL;
}

const char *module_version(struct process *process, const struct module *module)
{
    const struct elf_file *binary = module->build ? module->build->files.binary : NULL;
    if (!binary || !(module->is_on_stack || module == process->program))
        return module->version;
    for (size_t i = 0; i < binary->segment_count; i++) {
        const Elf64_Phdr *segment = &binary->segments[i];
        if (segment->p_type != PT_NOTE)
            continue;
        struct cursor notes = elf_file_bytes(binary, segment->p_offset, MIN(segment->p_filesz, PAGE));
        const char *version = package_version(process, notes);
        if (version)
            return version;
    }
    return module->version;
}

static void read_module_notes(struct process *process, struct module *module, const Elf64_Phdr *segment)
{
    uint8_t bytes[PAGE];
    char build_id[BUILD_ID_TEXT_SIZE];
    uint64_t address = segment->p_vaddr + module->bias, size = MIN(segment->p_filesz, sizeof bytes);
    if (core_read(&process->core, address, bytes, size) != PRESENT)
        return;
    if (!module->build_id && notes_build_id(cursor_over(bytes, size), segment->p_align, build_id))
        module->build_id = arena_copy(&process->arena, build_id);
    if (!module->version)
        module->version = package_version(process, cursor_over(bytes, size));
    if (address + size - module->start <= PAGE)
        module->header_size = MAX(module->header_size, address + size - module->start);
}

static bool read_elf_header(const struct process *process, uint64_t start, Elf64_Ehdr *header)
{
    return core_read(&process->core, start, header, sizeof *header) == PRESENT &&
           !memcmp(header->e_ident, ELFMAG, SELFMAG) && header->e_ident[EI_CLASS] == ELFCLASS64 &&
           header->e_machine == process->arch->machine && header->e_phnum <= MOST_PROGRAM_HEADERS;
}

bool module_read_segments(const struct process *process, const struct module *module, Elf64_Ehdr *header,
                          Elf64_Phdr segments[MOST_PROGRAM_HEADERS])
{
    return read_elf_header(process, module->start, header) &&
           core_read(&process->core, module->start + header->e_phoff, segments,
                     header->e_phnum * sizeof *segments) == PRESENT;
}

bool module_read_header(struct process *process, struct module *module)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_PROGRAM_HEADERS];
    if (!module_read_segments(process, module, &header, segments) ||
        !module_set_layout(module, segments, header.e_phnum))
        return false;
    module->entry = header.e_entry + module->bias;
    module->header_size = MIN(PAGE, header.e_phoff + header.e_phnum * sizeof *segments);
    for (size_t i = 0; i < header.e_phnum; i++)
        if (segments[i].p_type == PT_NOTE)
            read_module_notes(process, module, &segments[i]);
    return true;
}

bool module_read_header_without_table(struct process *process, struct module *module)
{
    Elf64_Ehdr header;
    uint8_t page[PAGE];
    char build_id[BUILD_ID_TEXT_SIZE];
    if (!read_elf_header(process, module->start, &header) || header.e_phoff < PAGE ||
        core_read(&process->core, module->start, page, PAGE) != PRESENT)
        return false;
    module->bias = header.e_type == ET_EXEC ? 0 : module->start;
    module->header_size = PAGE;
    /* The notes stay where the linker put them. That of the build id is known by its type and its owner. */
    const uint8_t *type = memmem(page + sizeof header, PAGE - sizeof header, "\3\0\0\0GNU", 8);
    const uint8_t *note = type ? type - offsetof(Elf64_Nhdr, n_type) : NULL;
    if (note && notes_build_id(cursor_over(note, (size_t)(page + PAGE - note)), 4, build_id))
        module->build_id = arena_copy(&process->arena, build_id);
    return true;
}
