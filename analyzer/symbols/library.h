/* Finds builds on disk, and keeps the recently used ones. */
#pragma once

#include "analyzer/analyzer.h"
#include "analyzer/symbols/build.h"

struct library;
struct library *library_new(const struct analyzer_options *options);
void library_free(struct library *library);

void library_add(struct library *library, const char *path);
void library_rescan(struct library *library);
/* Call between cores: it may drop any build that was handed out. */
void library_trim(struct library *library);
/* Call after a core: gives the disk cache what was learnt from it. */
void library_save(struct library *library);

/* The build with that id. `path` is where the process had it, or NULL. NULL if no file has the id. */
struct build *library_find(struct library *library, const char *build_id, const char *path);

/* For a module whose build id is unknown: the first file of its name that `fits` accepts. */
typedef bool build_test(const struct elf_file *binary, void *context);
struct build *library_find_by_name(struct library *library, const char *path, build_test *fits,
                                   void *context);

/* The build of a binary that a core itself holds, such as the vDSO; or NULL. */
struct build *library_from_bytes(struct library *library, const void *bytes, size_t size);

/* Whether a cached build's DWARF is unused for want of the file that dwz made, and which that is. */
bool library_lacking_shared(struct library *library, const char *build_id, struct shared_link *link);
