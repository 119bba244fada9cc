/* The functions that a binary takes from other modules. */
#pragma once

#include "analyzer/symbols/build.h"

/* The name of the function whose address the loader puts in a slot of the linkage table, or NULL. */
const char *import_name(struct build *build, uint64_t slot);
