/* References between DWARF entries. Use these in place of libdw's: its version 0.188 looks up a reference
 * into a DWARF 5 supplementary file in the main file, and so gives some other entry. */
#pragma once

#include "base/common.h"

#include <elfutils/libdw.h>

enum { MOST_ORIGINS = 8 };

/* As dwarf_formref_die. `attribute` may be NULL. */
bool die_referred_to(const Dwarf_Attribute *attribute, Dwarf_Die *target);
/* Moves `die` to the entry that it is an instance or the definition of. False if there is none. */
bool die_follow_origin(Dwarf_Die *die);
/* As dwarf_attr_integrate: the attribute of the entry, or of its origins; or NULL. */
Dwarf_Attribute *die_attribute(const Dwarf_Die *die, unsigned name, Dwarf_Attribute *attribute);
/* That attribute as a string, or NULL. */
const char *die_text(const Dwarf_Die *die, unsigned name);

/* The entry of a function's call that returns to an address; its `addr` is NULL if there is none. */
Dwarf_Die die_call_site(Dwarf_Die function, uint64_t returns_to);
