/* The crashed process: a core, and the modules that were loaded in it. */
#pragma once

#include "analyzer/core/core.h"
#include "analyzer/symbols/library.h"

enum { MOST_MODULES = 4096, PAGE = 4096 };

struct region {
    uint64_t start, end;
};

/* One load of a program or library. */
struct module {
    uint64_t start, end;
    uint64_t bias;                 /* run-time minus link-time address */
    uint64_t text_start, text_end; /* these, and those below, are 0 where unknown */
    uint64_t data_start, data_end, data_offset, bss_start;
    uint64_t dynamic, entry;
    uint64_t header_size; /* of the ELF header, the segment table and the notes; 0 if they were not dumped */
    const char *path, *name, *build_id, *version;
    bool has_interpreter, is_vdso;

    struct build *build; /* through module_build */
    bool looked_up, matched_by_name;
    bool is_from_core; /* no file was found, so a build has only code and unwind tables */
    bool is_on_stack, lacks_split_unit, lacks_inlined_names;
};

struct process {
    struct core core;
    const struct arch *arch;
    struct library *library; /* NULL: work from the core alone */
    struct instruction_decoder *decoder;
    VECTOR(struct module) modules;   /* by address */
    struct module *program, *loader; /* either may be NULL */
    bool listed_by_loader;           /* the notes did not name them all */
    struct region heap_stack;        /* the last stack that a runtime said it had placed in its heap */
    struct arena arena;
};

/* Reads the headers and the notes into a process that is zeroed but for `library` and `decoder`. It needs
 * process_release whatever this returns. */
enum outcome process_open(struct process *process, struct image *image, struct error *error);
void process_release(struct process *process);
#define process_release_guard process_release

/* Fills `modules`, `program` and `loader`. */
void process_list_modules(struct process *process);
struct module *module_at(const struct process *process, uint64_t address);
/* The module's files, found when first asked for; NULL if there are none. It may correct `bias`. */
struct build *module_build(struct process *process, struct module *module);

/* The build at a run-time address, and the address within it. */
static inline struct build *build_at(struct process *process, uint64_t address, uint64_t *linked)
{
    struct module *module = module_at(process, address);
    struct build *build = module ? module_build(process, module) : NULL;
    *linked = address - (module ? module->bias : 0);
    return build;
}
