#include "analyzer/symbols/files.h"

struct elf_file *files_dwarf(const struct found_files *files)
{
    if (files->binary && files->binary->has_dwarf)
        return files->binary;
    return files->debug && files->debug->has_dwarf ? files->debug : NULL;
}

int files_worth(const struct found_files *files)
{
    bool has_symtab =
        (files->binary && files->binary->has_symtab) || (files->debug && files->debug->has_symtab);
    return 8 * !!files->binary + 4 * !!files_dwarf(files) + 2 * !!files->shared + has_symtab;
}

uint64_t files_size(const struct found_files *files)
{
    const struct elf_file *const all[] = {files->binary, files->debug, files->shared};
    uint64_t size = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++)
        size += all[i] ? all[i]->size : 0;
    return size;
}

bool files_changed(const struct found_files *files)
{
    return elf_file_changed(files->binary) || elf_file_changed(files->debug) ||
           elf_file_changed(files->shared);
}

void files_close(struct found_files *files)
{
    elf_file_close(TAKE(files->shared));
    elf_file_close(TAKE(files->debug));
    elf_file_close(TAKE(files->binary));
}

bool files_shared_link(const struct found_files *files, struct shared_link *link)
{
    const struct elf_file *dwarf = files_dwarf(files);
    struct cursor bytes = elf_file_section_bytes(dwarf, ".gnu_debugaltlink");
    struct supplement named = {0};
    if (!bytes.failed) {
        named.path = cursor_text(&bytes);
        named.checksum = bytes;
    } else if (!elf_file_supplement(dwarf, &named) || named.is_supplementary) {
        return false;
    }
    *link = (struct shared_link){0};
    if (named.path && build_id_to_text(named.checksum, link->build_id))
        link->path = named.path;
    return true;
}
