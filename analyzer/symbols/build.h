/* One build of a program or library, and all that has been learnt about it. Each table is read when it is
 * first needed, and each answer is kept for the next core. Addresses here are link-time addresses. */
#pragma once

#include "analyzer/symbols/cfi.h"
#include "analyzer/symbols/files.h"
#include "analyzer/symbols/go_table.h"
#include "analyzer/symbols/lines.h"
#include "analyzer/symbols/symtab.h"
#include "base/buffer.h"
#include "base/map.h"

/* The source of one address: inlined calls first, the real function last. */
struct location {
    const struct source_place *places;
    size_t count; /* at least 1 */
    bool lacks_split_unit, lacks_inlined_names;
    bool is_shared; /* by the functions that build_twins names */
};

struct build {
    struct found_files files;
    const char *dwarf_problem; /* why its DWARF is not used; else NULL */
    bool lacks_shared;         /* that is because the file that dwz made is missing */
    struct split_units split_units;
    const struct arch *arch;
    struct go_table go_table;

    struct disk_slot disk;
    struct arena arena;
    struct map answers;
    struct buffer unsaved_answers; /* for kept_answers_save */

    bool has_lines, has_cfi;
    struct symtab *symtab;
    struct lines *lines;
    Dwarf_CFI *eh_frame;
    struct function_table functions;
};

/* Takes over the files. */
struct build *build_new(struct found_files files);
void build_free(struct build *build);
DEFINE_GUARD(struct build *, build_free)
/* An estimate of the memory that it holds. Its files count, as they do towards the limit on memory. */
uint64_t build_weight(const struct build *build);

static inline bool build_is_go(const struct build *build)
{
    return build && !build->go_table.bytes.failed;
}

/* NULL if it has no DWARF that can be used. */
struct lines *build_lines(struct build *build);
/* NULL where the build has no call frame information. */
const struct unwind_rule *build_rule(struct build *build, uint64_t address);
const struct location *build_locate(struct build *build, uint64_t address);
/* The name of the real function at an address, without touching DWARF; or NULL. */
const char *build_name(struct build *build, uint64_t address);
/* The different names of the function at an address, if the linker has folded several into one; else none. */
struct twins {
    const char **items;
    size_t count;
    const char *described; /* the one whose inlined calls the debug info gives, or NULL */
    bool lines_are_mixed;  /* a line may be that of any of them */
};
const struct twins *build_twins(struct build *build, uint64_t address);
/* The bounds of the function around an address. The end may include padding. */
bool build_function(struct build *build, uint64_t address, uint64_t *start, uint64_t *end);
/* Where the source's function around an address is entered, also from its cold part. 0 if that is unknown,
 * or if the code is only a part that the compiler made a function of. */
uint64_t build_entry(struct build *build, uint64_t address);
/* The address of a symbol, or 0. */
uint64_t build_variable(struct build *build, const char *name);

/* Room for an answer about an address, kept as long as the build: `size` zeroed bytes, with `is_new` set the
 * first time. */
enum build_question {
    ASK_RULE,
    ASK_LOCATION,
    ASK_FUNCTION,
    ASK_VARIABLE,
    ASK_CALL,
    ASK_SHAPE,
    ASK_IMPORT,
    ASK_TWINS,
    ASK_CALLEE,
    ASK_NAME,
    ASK_CULPRIT,
    ASK_ENDINGS,
    ASK_FATAL_CALL,
    ASK_STUB,
    ASK_SYMBOL
};
void *build_answer(struct build *build, enum build_question question, uint64_t address, size_t size,
                   bool *is_new);
