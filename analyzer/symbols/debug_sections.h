/* The sections of DWARF that stacks need, which debug packages hold compressed. */
#pragma once

#include "analyzer/symbols/disk_cache.h"

/* Their bytes once unpacked; 0 for NULL. */
uint64_t debug_sections_size(const struct elf_file *file);
/* The same of those alone that are still compressed. */
uint64_t debug_sections_packed_size(const struct elf_file *file);

/* Call once, before libdw opens the file. It then finds those sections unpacked, and does not see the other
 * compressed ones. False if one is damaged, or neither zlib nor zstd. */
MUST_CHECK bool debug_sections_unpack(struct elf_file *file);
/* The same through a disk cache. `kept` may come to hold the bytes, and must then outlive their use. */
MUST_CHECK bool debug_sections_unpack_cached(struct elf_file *file, const struct disk_slot *slot,
                                             const char *name, struct disk_entry *kept);

/* Makes libdw read these bytes as a section's contents. The caller keeps them. */
bool debug_section_replace(Elf_Scn *section, void *bytes, size_t size);
