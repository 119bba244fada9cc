/* The binaries and debug files that were uploaded to a service. They lie beside its database, as
 * DB.symbols/BUILD_ID/executable and DB.symbols/BUILD_ID/debuginfo; an unstripped binary is one file under
 * both names. Split DWARF is in DB.symbols/BUILD_ID/dwp. Unlike the cache, the symbol store drops nothing
 * unasked. A file is never changed, only replaced whole.
 */
#pragma once

#include "analyzer/symbols/elf_file.h"
#include "base/arena.h"
#include "base/error.h"
#include "ingest/symbols/build_id.h"

enum symbol_store_kind {
    SYMBOL_STORE_EXECUTABLE,
    SYMBOL_STORE_DEBUGINFO,
    SYMBOL_STORE_DWP,
    SYMBOL_STORE_KIND_COUNT
};
/* As debuginfod spells it, where it has that kind. */
const char *symbol_store_kind_name(enum symbol_store_kind kind);

const char *symbol_store_beside(struct arena *arena, const char *database);
const char *symbol_store_path(struct arena *arena, const char *symbol_store, const char *build_id,
                              enum symbol_store_kind kind);
/* Whether it has that build's code, or its DWARF. */
bool symbol_store_has(const char *symbol_store, const char *build_id, enum symbol_store_kind kind);
/* Whether it has more than a crash had that lacked the build's debug info, and perhaps its binary too. */
bool symbol_store_improves(const char *symbol_store, const char *build_id, bool lacks_binary);
/* Notes that a client still uses a build, so that `prune` takes it for new. */
void symbol_store_touch(const char *symbol_store, const char *build_id);

/* Opens a file that is fit for the symbol store; otherwise NULL, with the reason. A .dwp package has no
 * build id of its own, and takes `dwp_owner`, which may be NULL. */
struct elf_file *symbol_store_examine(const char *path, const char *dwp_owner, struct error *error);
/* Links the file, which must be on the symbol store's file system, under each name for which it is better
 * than what is there. It is on disk when this returns. Any thread or process may call it. */
MUST_CHECK bool symbol_store_put(const char *symbol_store, const struct elf_file *file, bool *stored,
                                 struct error *error);

/* Gives the symbol store `to` every file of `from`, on disk: a link where that can be, else a copy. */
MUST_CHECK bool symbol_store_copy(const char *from, const char *to, int64_t *files, struct error *error);
