/* A variable's value as text, which starts with its number if it has one. */
#pragma once

#include "analyzer/variables/object.h"

/* Appends it, with one level of a struct or of what a pointer points at. */
void value_append(struct buffer *out, struct process *process, const struct object *object, Dwarf_Die type);
