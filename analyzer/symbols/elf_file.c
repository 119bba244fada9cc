#include "analyzer/symbols/elf_file.h"

#include "analyzer/core/core.h"
#include "base/system/file.h"
#include "base/text.h"

#include <unistd.h>

bool build_id_to_text(struct cursor bytes, char out[BUILD_ID_TEXT_SIZE])
{
    return bytes.left >= 2 && bytes.left <= MOST_BUILD_ID && hex_encode(bytes.at, bytes.left, out);
}

bool notes_build_id(struct cursor notes, size_t alignment, char out[BUILD_ID_TEXT_SIZE])
{
    for (struct note note; note_next(&notes, alignment == 8 ? 8 : 4, &note);)
        if (note.type == NT_GNU_BUILD_ID && !strcmp(note.owner, "GNU") && build_id_to_text(note.body, out))
            return true;
    return false;
}

bool elf_file_supplement(const struct elf_file *file, struct supplement *supplement)
{
    struct cursor bytes = elf_file_section_bytes(file, ".debug_sup");
    if (bytes.failed)
        return false;
    cursor_take(&bytes, 2); /* the version */
    supplement->is_supplementary = cursor_integer(&bytes, 1);
    supplement->path = cursor_text(&bytes);
    uint64_t size = cursor_uleb(&bytes);
    supplement->checksum = cursor_slice(&bytes, size);
    return true;
}

/* A supplementary file has no build id, and its checksum serves as one. */
static void survey_unidentified(struct elf_file *file)
{
    GElf_Shdr header;
    struct supplement supplement;
    file->is_dwp = elf_file_section(file, ".debug_cu_index", &header);
    if (elf_file_supplement(file, &supplement) && supplement.is_supplementary)
        build_id_to_text(supplement.checksum, file->build_id);
}

struct cursor elf_file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    struct cursor whole = cursor_over(file->bytes, file->size);
    cursor_take(&whole, offset);
    return cursor_slice(&whole, size);
}

static void survey_sections(struct elf_file *file)
{
    GElf_Shdr header;
    bool has_sections = false;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);) {
        has_sections = true;
        file->has_code |= header.sh_flags & SHF_EXECINSTR && header.sh_type == SHT_PROGBITS;
        file->has_symtab |= header.sh_type == SHT_SYMTAB;
        if (header.sh_type == SHT_NOTE && !*file->build_id)
            notes_build_id(elf_file_bytes(file, header.sh_offset, header.sh_size), header.sh_addralign,
                           file->build_id);
    }
    file->has_dwarf =
        elf_file_section(file, ".debug_info", &header) || elf_file_section(file, ".zdebug_info", &header);
    for (size_t i = 0; i < file->segment_count && !has_sections; i++) {
        const Elf64_Phdr *segment = &file->segments[i];
        file->has_code |= segment->p_type == PT_LOAD && segment->p_flags & PF_X && segment->p_filesz;
        if (segment->p_type == PT_NOTE && !*file->build_id)
            notes_build_id(elf_file_bytes(file, segment->p_offset, segment->p_filesz), segment->p_align,
                           file->build_id);
    }
}

static struct elf_file *survey(struct elf_file *opened)
{
    GUARD(elf_file_close) struct elf_file *file = opened;
    if (elf_kind(file->elf) != ELF_K_ELF || !(file->header = elf64_getehdr(file->elf)) ||
        file->header->e_ident[EI_DATA] != ELFDATA2LSB || file->header->e_type == ET_CORE ||
        !(file->bytes = (const uint8_t *)elf_rawfile(file->elf, &file->size)))
        return NULL;
    if (elf_getphdrnum(file->elf, &file->segment_count) || !(file->segments = elf64_getphdr(file->elf)) ||
        file->header->e_phoff % 8)
        file->segment_count = 0;
    survey_sections(file);
    if (!*file->build_id)
        survey_unidentified(file);
    return TAKE(file);
}

struct elf_file *elf_file_open(const char *path)
{
    struct stat status;
    char magic[SELFMAG];
    GUARD(close) int fd = file_open_regular(path, &status);
    if (fd < 0 || status.st_size < (off_t)sizeof(Elf64_Ehdr) ||
        fd_read_at(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG))
        return NULL;
    struct elf_file *file = NEW(struct elf_file);
    elf_version(EV_CURRENT);
    /* Private, because debug_sections.c changes section headers. */
    file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    file->path = must_copy(path);
    file->status = status;
    file->fd = fd;
    fd = -1;
    return survey(file);
}

struct elf_file *elf_file_adopt(void *bytes, size_t size)
{
    struct elf_file *file = NEW(struct elf_file);
    elf_version(EV_CURRENT);
    file->elf = elf_memory(bytes, size);
    file->owned = bytes;
    file->fd = -1;
    return survey(file);
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    close_guard(&file->fd);
    free(file->owned);
    free(file->unpacked);
    free(file->path);
    free(file);
}

bool elf_file_changed(const struct elf_file *file)
{
    struct stat now;
    return file && file->fd >= 0 &&
           (fstat(file->fd, &now) || now.st_size != file->status.st_size ||
            memcmp(&now.st_mtim, &file->status.st_mtim, sizeof now.st_mtim));
}

const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header)
{
    size_t names;
    return elf_getshdrstrndx(file->elf, &names) ? NULL : elf_strptr(file->elf, names, header->sh_name);
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    if (!file)
        return NULL;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, header);)
        if (header->sh_type != SHT_NOBITS && text_equal(elf_file_section_name(file, header), name))
            return section;
    return NULL;
}

struct cursor elf_file_section_bytes(const struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    return elf_file_section(file, name, &header) ? elf_file_bytes(file, header.sh_offset, header.sh_size)
                                                 : (struct cursor){.failed = true};
}

const Elf64_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type)
{
    for (size_t i = 0; file && i < file->segment_count; i++)
        if (file->segments[i].p_type == type)
            return &file->segments[i];
    return NULL;
}

struct cursor elf_file_at(const struct elf_file *file, uint64_t address, uint32_t unless)
{
    for (size_t i = 0; file && i < file->segment_count; i++) {
        const Elf64_Phdr *segment = &file->segments[i];
        uint64_t within = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && within < segment->p_filesz && !(segment->p_flags & unless))
            return elf_file_bytes(file, segment->p_offset + within, segment->p_filesz - within);
    }
    return (struct cursor){.failed = true};
}
