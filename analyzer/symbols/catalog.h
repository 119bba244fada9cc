/* An index of the binaries and debug files that the user supplied, by build id and by name. The folders are
 * listed when it is first asked. */
#pragma once

#include "base/map.h"
#include "base/vector.h"

enum { MOST_CATALOG_FILES = 1 << 22 };

struct catalog_entry {
    const char *path;
    const struct catalog_entry *next; /* with the same key */
};

/* A zeroed catalog is empty. */
struct catalog {
    text_list roots;
    struct map added; /* owns the roots */
    size_t roots_listed;
    struct map by_build_id, by_name;
    const struct catalog_entry *dwp_files;
    struct arena arena;
};

/* A folder, or one file. False if it was added before. */
bool catalog_add(struct catalog *catalog, const char *path);
/* Drops the index, so that the folders are listed again. */
void catalog_forget(struct catalog *catalog);
void catalog_release(struct catalog *catalog);

const struct catalog_entry *catalog_with_build_id(struct catalog *catalog, const char *build_id);
const struct catalog_entry *catalog_with_name(struct catalog *catalog, const char *name);
/* The packages of split DWARF, which have no build id. */
const struct catalog_entry *catalog_dwp_files(struct catalog *catalog);
