/* Lists the modules in the record, and says which files of those on the stack are missing. */
#include "analyzer/forensics/crash.h"

#include "analyzer/process/layout.h"
#include "analyzer/unwind/missing_code.h"

static void report_gaps(struct record *record, const struct module *module, const char *name)
{
    const struct build *build = module->is_from_core ? NULL : module->build;
    if (module->is_vdso)
        return;
    if (!build && module->build_id)
        record_add_problem(record,
                           "no binary with build id %s (%s); pass --symbols DIR or set DEBUGINFOD_URLS",
                           module->build_id, name);
    else if (!build)
        record_add_problem(record,
                           "no binary for %s, whose build id the core does not give; pass --symbols DIR "
                           "with a file of that name",
                           name);
    else if (!build->files.binary)
        record_add_problem(
            record, "only a debug file for %s, and unwinding needs the binary too; add it to --symbols",
            name);
    if (module->matched_by_name)
        record_add_problem(record, "the core gives no build id for %s, so it was matched by name and layout",
                           name);
    if (build && build->dwarf_problem)
        record_add_problem(record, "the debug info of %s is not used: %s", name, build->dwarf_problem);
    if (module->lacks_inlined_names)
        record_add_problem(
            record, "the debug info of %s does not name some inlined calls, so they are left out", name);
    if (module->lacks_split_unit)
        record_add_problem(
            record,
            "%s has split DWARF, and inlined calls are not shown without its .dwp or .dwo files; "
            "add them to --symbols",
            name);
}

static enum module_symbols symbols_state(const struct module *module)
{
    const struct build *build = module->is_from_core ? NULL : module->build;
    if (!module->is_on_stack || module->is_vdso)
        return SYMBOLS_NOT_NEEDED;
    if (!build || !build->files.binary)
        return SYMBOLS_MISSING;
    /* It need not have been opened, if the answers came from the disk cache or from Go's own table. */
    return files_dwarf(&build->files) && !build->dwarf_problem ? SYMBOLS_DWARF : SYMBOLS_NAMES;
}

/* The missing library under a frame that is only a guess, or that ends a stack with no known code; or NULL.
 */
static const struct module *library_in_the_way(struct crash *crash)
{
    struct process *process = crash->process;
    const struct module *missing = NULL;
    bool has_known_code = false;
    FOR_EACH (frame, &crash->walk.frames) {
        const struct module *module = frame->interpreted ? NULL : module_at(process, walked_pc(frame));
        if (module && code_is_missing(process, walked_pc(frame))) {
            missing = module != process->program && module->name ? module : NULL;
            continue;
        }
        if (missing && frame->trust == TRUST_SCAN)
            return missing;
        missing = NULL;
        has_known_code = true;
    }
    return has_known_code ? NULL : missing;
}

/* A signature leaves out scanned frames, so it may not be the one that the crash has with all its binaries.
 */
static void report_guessed_frames(struct crash *crash)
{
    const struct module *library = library_in_the_way(crash);
    if (library)
        record_add_problem(
            crash->record,
            "without %s, the frame that called it cannot be proved, so the crash may be in the wrong "
            "cluster; pass that file, its package or the saved container image to --symbols",
            record_text(crash->record, library->name));
}

void crash_describe_modules(struct crash *crash)
{
    struct record *record = crash->record;
    FOR_EACH (module, &crash->process->modules) {
        const char *name = record_text(record, module->name);
        const char *version = record_text(record, module_version(crash->process, module));
        *vector_add(&record->modules) = (struct record_module){
            name, arena_copy(&record->arena, module->build_id), version, .symbols = symbols_state(module)};
        if (module->is_on_stack)
            report_gaps(record, module, name ? name : "a module without a name");
    }
    report_guessed_frames(crash);
}
