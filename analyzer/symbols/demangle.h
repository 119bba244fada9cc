/* From the linker's names to the source's. */
#pragma once

#include "base/arena.h"

/* The qualified name of a function, without parameters, symbol version, ABI tags, Rust's hash or the suffixes
 * that compilers give to clones (".cold", ".isra.0"). Valid UTF-8 of bounded length; NULL if empty. */
const char *demangle_function(struct arena *arena, const char *symbol);
/* The type that a std::type_info names. */
const char *demangle_type(struct arena *arena, const char *mangled);
