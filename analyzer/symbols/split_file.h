/* Files of split DWARF: a .dwp package, a .dwo file, or an object file that kept its .dwo sections. */
#pragma once

#include "analyzer/symbols/elf_file.h"
#include "base/buffer.h"

/* Writes a small ELF file that holds one unit's part of each section, which is what a .dwo file is. False if
 * a package has no unit with that id, or is damaged. Other files have no index, so all that they hold is
 * written. The file's sections must have been unpacked. */
MUST_CHECK bool split_file_extract(const struct elf_file *file, uint64_t unit_id, struct buffer *out);
