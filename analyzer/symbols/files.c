#include "analyzer/symbols/files.h"

#include "base/text.h"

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
    struct cursor bytes = elf_file_section_bytes(files_dwarf(files), ".gnu_debugaltlink");
    if (bytes.failed)
        return false;
    const char *path = cursor_text(&bytes);
    *link = (struct shared_link){0};
    if (path && bytes.left >= 2 && bytes.left <= MOST_BUILD_ID) {
        link->path = path;
        hex_encode(bytes.at, bytes.left, link->build_id);
    }
    return true;
}
