/* A binary or a debug file, mapped into memory. */
#pragma once

#include "base/cursor.h"

#include <gelf.h>
#include <sys/stat.h>

enum { MOST_BUILD_ID = 64, BUILD_ID_TEXT_SIZE = 2 * MOST_BUILD_ID + 1 };

struct elf_file {
    Elf *elf;
    char *path; /* NULL for one that is not on disk */
    const uint8_t *bytes;
    size_t size;
    const Elf64_Ehdr *header;
    const Elf64_Phdr *segments;
    size_t segment_count;
    char build_id[BUILD_ID_TEXT_SIZE]; /* "" if it has none */
    bool has_code, has_dwarf, has_symtab;
    bool is_dwp; /* a package of split DWARF */

    int fd;
    struct stat status;
    void *owned;    /* the bytes of one that is not on disk */
    void *unpacked; /* by debug_sections_unpack */
};

/* NULL unless the path is a regular file that holds a 64-bit little-endian program or library. */
struct elf_file *elf_file_open(const char *path);
/* Takes over `bytes`, which come from malloc, even on failure. */
struct elf_file *elf_file_adopt(void *bytes, size_t size);
void elf_file_close(struct elf_file *file);
DEFINE_GUARD(struct elf_file *, elf_file_close)

/* Whether the file was written to after it was opened, which changes the mapped bytes too. */
bool elf_file_changed(const struct elf_file *file);

/* A failed cursor unless all of them lie in the file. */
struct cursor elf_file_bytes(const struct elf_file *file, uint64_t offset, uint64_t size);
/* NULL if it has none. */
const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header);
/* The first section of that name that has contents, or NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* Its bytes as they are in the file; a failed cursor if there is none. */
struct cursor elf_file_section_bytes(const struct elf_file *file, const char *name);
const Elf64_Phdr *elf_file_segment(const struct elf_file *file, uint32_t type);
/* The bytes from a link-time address to the end of its segment; a failed cursor if the file has none, or if
 * the segment has any of the PF_ flags in `unless`. */
struct cursor elf_file_at(const struct elf_file *file, uint64_t address, uint32_t unless);

/* Looks through a run of notes. False if it has no GNU build id. */
bool notes_build_id(struct cursor notes, size_t alignment, char out[BUILD_ID_TEXT_SIZE]);

/* DWARF 5's .debug_sup. Both a supplementary file and the files that refer to it have one. */
struct supplement {
    bool is_supplementary;
    const char *path; /* of the supplementary file, in a file that refers to it */
    struct cursor checksum;
};
/* False if the file has no such section. */
bool elf_file_supplement(const struct elf_file *file, struct supplement *supplement);
/* False unless the bytes have a length that build ids have. */
bool build_id_to_text(struct cursor bytes, char out[BUILD_ID_TEXT_SIZE]);
