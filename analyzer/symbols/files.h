/* The files that make up one build. */
#pragma once

#include "analyzer/symbols/elf_file.h"

/* Any may be NULL. */
struct found_files {
    struct elf_file *binary; /* has the code and .eh_frame */
    struct elf_file *debug;  /* a separate debug file */
    struct elf_file *shared; /* what dwz moved out of the debug info */
};

/* The one with the DWARF, or NULL. */
struct elf_file *files_dwarf(const struct found_files *files);
/* Larger for a set that tells more. */
int files_worth(const struct found_files *files);
/* Whether one of them was written to after it was opened. */
bool files_changed(const struct found_files *files);
uint64_t files_size(const struct found_files *files);
void files_close(struct found_files *files);

/* How DWARF names its shared file, in .gnu_debugaltlink or .debug_sup. */
struct shared_link {
    const char *path;                  /* NULL if the link is damaged */
    char build_id[BUILD_ID_TEXT_SIZE]; /* then "" */
};
/* False if the DWARF has no such link. */
bool files_shared_link(const struct found_files *files, struct shared_link *link);
