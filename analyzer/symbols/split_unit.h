/* Joins a skeleton unit to its other half, which -gsplit-dwarf left in a .dwo file or a .dwp package. */
#pragma once

#include "analyzer/symbols/finder.h"

#include <elfutils/libdw.h>

/* The split units of one build. */
struct split_units {
    struct finder *finder; /* NULL: none is looked for */
    const struct found_files *files;
    struct elf_file *dwp; /* the package that held the last one */
    bool any_missing;
};
void split_units_release(struct split_units *units);

/* Gives the root of the other half, which lives as long as the skeleton's Dwarf. Call it once for a unit. */
bool split_unit_join(struct split_units *units, Dwarf_Die *skeleton, Dwarf_Die *full);
