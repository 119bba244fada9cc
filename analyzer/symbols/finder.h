/* Where on disk a build's files may be, and which of them really belong to it. */
#pragma once

#include "analyzer/symbols/catalog.h"
#include "analyzer/symbols/files.h"

struct finder {
    struct catalog catalog;
    const char *sysroot;      /* or NULL */
    const char *symbol_store; /* or NULL */
    bool foreign;             /* never open a path that a core or a binary names */
};

/* Looks among the supplied symbols, at the recorded path (which may be NULL) and in the debug folder. */
struct found_files finder_by_build_id(struct finder *finder, const char *build_id, const char *path);
/* Looks for the debug info of `files->binary`, by its build id and its .gnu_debuglink. */
void finder_add_debug(struct finder *finder, struct found_files *files);
/* Looks for the file that dwz made, if the debug info names one. */
void finder_add_shared(struct finder *finder, struct found_files *files);
/* The files that have the name of a recorded path. Nothing says yet that any is the right one. */
text_list finder_namesakes(struct finder *finder, const char *path, struct arena *arena);
/* The files that may hold a split unit, given the .dwo file and the folder that its skeleton names. Only the
 * unit's id tells which does. */
text_list finder_split_files(struct finder *finder, const struct found_files *files, const char *name,
                             const char *compiled_in, struct arena *arena);
