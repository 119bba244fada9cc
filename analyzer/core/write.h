/* Pieces of an ELF core, for those who write one. */
#pragma once

#include "base/buffer.h"

#include <elf.h>

void note_append(struct buffer *out, const char *owner, uint32_t type, const void *body, size_t size);
/* The segment table follows the header. If it is too long for the header to count, `e_shnum` is 1, and the
 * caller puts a section header with the count at `section_at`. */
Elf64_Ehdr core_file_header(uint16_t machine, size_t segments, uint64_t section_at);
