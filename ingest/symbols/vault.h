/* The binaries and debug files that were uploaded to a service. They lie beside its database, as
 * DB.symbols/BUILD_ID/executable and DB.symbols/BUILD_ID/debuginfo; an unstripped binary is one file under
 * both names. Unlike the cache, the vault drops nothing. A file is never changed, only replaced whole. */
#pragma once

#include "analyzer/symbols/elf_file.h"
#include "base/arena.h"
#include "base/error.h"
#include "ingest/symbols/build_id.h"

enum vault_kind { VAULT_EXECUTABLE, VAULT_DEBUGINFO, VAULT_KIND_COUNT };
/* As debuginfod spells it. */
const char *vault_kind_name(enum vault_kind kind);

const char *vault_beside(struct arena *arena, const char *database);
const char *vault_path(struct arena *arena, const char *vault, const char *build_id, enum vault_kind kind);
/* Whether it has that build's code, or its DWARF. */
bool vault_has(const char *vault, const char *build_id, enum vault_kind kind);
/* Whether it has more than a crash had that lacked the build's debug info, and perhaps its binary too. */
bool vault_improves(const char *vault, const char *build_id, bool lacks_binary);

/* Opens a file that is fit for the vault; otherwise NULL, with the reason. */
struct elf_file *vault_examine(const char *path, struct error *error);
/* Links the file, which must be on the vault's file system, under each name for which it is better than what
 * is there. It is on disk when this returns. Any thread or process may call it. */
MUST_CHECK bool vault_put(const char *vault, const struct elf_file *file, bool *stored, struct error *error);

/* Gives the vault `to` every file of `from`, on disk: a link where that can be, else a copy. */
MUST_CHECK bool vault_copy(const char *from, const char *to, int64_t *files, struct error *error);
