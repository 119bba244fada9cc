/* Bytes of one core in, a record out. An analyzer keeps what it has learnt about each build (unwind rules,
 * symbols, resolved addresses) for the next core, in a bounded cache, and the expensive part on disk. It uses
 * no network, and is for one thread. Run it in a child process: libdw can abort on a hostile binary. */
#pragma once

#include "analyzer/core/outcome.h"
#include "base/buffer.h"
#include "record/record.h"

/* Rises whenever the same core could give a better record. */
enum { ANALYZER_VERSION = 2 };

/* The strings must outlive the analyzer. */
struct analyzer_options {
    text_list symbols;   /* folders, searched recursively by build id, or single files */
    const char *sysroot; /* where the paths that cores record are rooted; NULL for "/" */
    const char
        *symbol_store; /* a folder of BUILD_ID/executable and BUILD_ID/debuginfo, never listed; or NULL */
    const char *build_cache;   /* a folder for what is learnt about builds (symbols/disk_cache.h); or NULL */
    bool foreign;              /* the cores are uploads: no path that they or their binaries name is opened */
    bool all_threads;          /* fill record.threads, even for a crash that is no hang */
    bool variables;            /* give each frame its arguments and locals */
    bool cross_check;          /* always run the second unwinder, and report any disagreement */
    uint64_t most_debug_bytes; /* a module with more DWARF than this gets symbol-table names; 0 for 2 GiB */
};

/* Loads now the libraries that nearly every core needs, which would otherwise wait for their first use. */
void analyzer_load_libraries(void);

struct analyzer;
struct analyzer *analyzer_new(const struct analyzer_options *options);
void analyzer_free(struct analyzer *analyzer);
DEFINE_GUARD(struct analyzer *, analyzer_free)

/* Offers one more binary or debug file, or a folder of them: one that was fetched, or found in an archive.
 * A build that was cached without it is looked up again. */
void analyzer_add_symbols(struct analyzer *analyzer, const char *path);
/* Forgets which builds were not found, and lists the `symbols` folders again when it next needs one. */
void analyzer_rescan_symbols(struct analyzer *analyzer);
/* After a run: the build id of the file that a module's symbols still lack. That is `build_id` itself, or a
 * copy in `arena` of the id of the file into which dwz moved part of the module's debug info. */
const char *analyzer_wanted_build(struct analyzer *analyzer, const char *build_id, struct arena *arena);

/* On OUTCOME_DONE, `result` is a new record with no source, host or label. It wants the builds of those
 * modules whose `symbols` is "missing" (no binary) or "names" (no debug info): fetch them, offer them
 * through analyzer_add_symbols and run again. */
enum outcome analyzer_run(struct analyzer *analyzer, struct image *image, struct record **result,
                          struct error *error);

/* For a core that can only be read forwards: once its headers, and its notes if they come first, are in
 * the image, gives the ranges to keep as the rest streams by, at most `budget` bytes in all. Before that it
 * returns OUTCOME_NEEDS_BYTES. */
enum outcome analyzer_plan_stream(struct image *image, uint64_t budget, range_list *keep,
                                  struct error *error);

/* Appends the specimen: a small ELF core that gives the same record, with the arguments and the environment
 * blanked. It does not depend on symbols, and is not compressed. It is restartable like analyzer_run;
 * calling both before each fetch saves round trips. */
#define SPECIMEN_MOST_BYTES (16 * MIB)
enum outcome analyzer_specimen(struct image *image, struct buffer *specimen, struct error *error);
