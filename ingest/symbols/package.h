/* Packages of binaries and debug files: a .deb, an RPM, a tar or zip archive, a saved container image, or one
 * compressed file. Each is unpacked into the symbol cache once, and again only after it has changed or the
 * cache has dropped one of its files. */
#pragma once

#include "base/vector.h"
#include "ingest/containers/unpack.h"
#include "ingest/symbols/cache.h"

enum { MOST_PACKAGE_FILES = 100 * 1000 };

struct package_file {
    const char *member; /* as in struct unpacked */
    const char *path;   /* in the cache */
};

struct package {
    struct arena arena;
    VECTOR(struct package_file) files;
    const char *problem; /* why it has no files, or some may be missing; else NULL */
};

struct package_options {
    struct symbol_cache *cache;
    bool stops_at_core;              /* an archive that holds a core is not taken for a package */
    void (*progress)(void *context); /* called often while it unpacks; may be NULL */
    void *context;
};

/* Fills a zeroed package. */
void package_open(struct package *package, const char *path, const struct package_options *options);
void package_release(struct package *package);
#define package_release_guard package_release

/* Whether a path is that of a regular file which is no ELF file, and so of use only if it is a package. */
bool package_is_possible(const char *path);
/* Whether a file in a folder of symbols is tried as a package, judging by its name. */
bool package_has_usual_name(const char *path);

/* Whether a file in an archive is a binary or a debug file. */
bool member_has_symbols(const struct unpacked *file);
/* Copies such a file into the cache under its own name, and gives its path there. */
const char *member_save(const struct unpacked *file, struct symbol_cache *cache, struct arena *arena,
                        struct error *error);
/* The last part of a member's path, made safe as a file's name. */
const char *member_name(const char *member);
