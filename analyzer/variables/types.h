/* DWARF's types. A DIE whose `addr` is NULL stands for void, and for a type that cannot be read. */
#pragma once

#include "base/buffer.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Of types within types. */
enum { MOST_TYPE_DEPTH = 24 };

/* The DIE that an attribute refers to. */
Dwarf_Die die_reference(Dwarf_Die die, unsigned attribute);
/* 0 and NULL for no DIE. */
int die_tag(Dwarf_Die die);
const char *die_name(Dwarf_Die die);
bool die_number(Dwarf_Die die, unsigned attribute, uint64_t *number);

#define FOR_EACH_CHILD(child, parent) \
    for (Dwarf_Die child = die_first_child(parent); (child).addr; (child) = die_next(child)) // NOLINT
Dwarf_Die die_first_child(Dwarf_Die parent);
Dwarf_Die die_next(Dwarf_Die die);

/* The type of a variable, member or function, or the one that a pointer or an array is made of, without
 * typedefs and qualifiers. The functions below take such types. */
Dwarf_Die type_of(Dwarf_Die die);
/* 0 if unknown. */
uint64_t type_size(Dwarf_Die type);
bool type_is_record(Dwarf_Die type); /* a struct, class or union */
bool type_is_reference(Dwarf_Die type);
bool type_is_pointer(Dwarf_Die type); /* or a reference */

struct type_member {
    const char *name; /* NULL for a base class, and for an anonymous struct or union */
    Dwarf_Die type;
    uint64_t offset;
    unsigned first_bit, bits; /* of a bit field; else 0 */
};
/* False unless this child of a record is data at a fixed place in it. */
bool type_member_read(Dwarf_Die child, struct type_member *member);

/* The lengths of an array's dimensions, outermost first; 0 for one that is unknown. Returns their number. */
enum { MOST_DIMENSIONS = 8 };
size_t type_dimensions(Dwarf_Die array, uint64_t lengths[MOST_DIMENSIONS]);

/* The names that the language reserves for its library: "_M_start", "__ptr_". */
bool name_is_reserved(const char *name);

/* Appends the type of a variable as the source declares it. */
void type_append_name(struct buffer *out, Dwarf_Die variable);
