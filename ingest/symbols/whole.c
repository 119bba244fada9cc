#include "ingest/symbols/whole.h"

#include "base/system/file.h"

#include <elf.h>

static bool reaches(uint64_t file_size, uint64_t offset, uint64_t size)
{
    return offset <= file_size && size <= file_size - offset;
}

bool elf_is_whole(int fd)
{
    struct stat status;
    Elf64_Ehdr header;
    if (fstat(fd, &status) || fd_read_at(fd, &header, sizeof header, 0) != sizeof header)
        return false;
    if (header.e_ident[EI_CLASS] != ELFCLASS64)
        return true;
    /* Linkers put the section headers last. */
    if (header.e_shoff)
        return reaches(status.st_size, header.e_shoff,
                       MAX(header.e_shnum, 1) * MAX(header.e_shentsize, sizeof(Elf64_Shdr)));
    Elf64_Phdr segment;
    for (size_t i = 0; i < header.e_phnum; i++)
        if (fd_read_at(fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment) != sizeof segment ||
            !reaches(status.st_size, segment.p_offset, segment.p_filesz))
            return false;
    return true;
}
