#include "analyzer/core/write.h"

void note_append(struct buffer *out, const char *owner, uint32_t type, const void *body, size_t size)
{
    static const char PADDING[4];
    Elf64_Nhdr header = {(Elf64_Word)strlen(owner) + 1, (Elf64_Word)size, type};
    buffer_append(out, &header, sizeof header);
    buffer_append(out, owner, header.n_namesz);
    buffer_append(out, PADDING, -header.n_namesz % 4);
    buffer_append(out, body, size);
    buffer_append(out, PADDING, -size % 4);
}

Elf64_Ehdr core_file_header(uint16_t machine, size_t segments, uint64_t section_at)
{
    bool extended = segments >= PN_XNUM;
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_CORE,
        .e_machine = machine,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof header,
        .e_shoff = extended ? section_at : 0,
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = (Elf64_Half)MIN(segments, PN_XNUM),
        .e_shentsize = extended ? sizeof(Elf64_Shdr) : 0,
        .e_shnum = extended,
    };
    return header;
}
