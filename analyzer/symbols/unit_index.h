/* Which unit of a file's DWARF describes an address. */
#pragma once

#include "analyzer/symbols/disk_cache.h"
#include "base/vector.h"

#include <elfutils/libdw.h>

/* Addresses that belong to a unit or a function. */
struct address_span {
    uint64_t start, end, owner;
};
typedef VECTOR(struct address_span) span_list;

/* Appends the addresses of an entry's code. False if it has none. */
bool spans_add_die(span_list *spans, Dwarf_Die *die, uint64_t owner);
/* Appends what a section .debug_aranges says, with the offset of each unit's header as the owner. A unit
 * that has no code is there too, with an empty span. */
void spans_add_aranges(span_list *spans, struct cursor section);
/* The one around an address, or NULL. They must be sorted by their starts. */
const struct address_span *spans_find(const span_list *spans, uint64_t address);

/* The spans of all units, sorted. Their owners are for unit_root. */
span_list unit_index_make(const struct elf_file *file, Dwarf *dwarf, const struct disk_slot *disk);
bool unit_root(Dwarf *dwarf, uint64_t owner, Dwarf_Die *root);
