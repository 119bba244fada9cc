#include "analyzer/analyzer.h"

#include "analyzer/forensics/crash.h"
#include "analyzer/runtimes/runtimes.h"
#include "analyzer/specimen/first_reads.h"
#include "base/encoding.h"

#include <capstone.h>

enum { MOST_VARIABLES = 1 << 15 };

struct analyzer {
    struct analyzer_options options;
    struct library *library;
    struct instruction_decoder *decoder;
};

void analyzer_load_libraries(void)
{
    char hash[SHA256_TEXT_SIZE];
    dwarf_errno();
    elf_errno();
    cs_version(NULL, NULL);
    sha256_hex("", 0, hash);
}

struct analyzer *analyzer_new(const struct analyzer_options *options)
{
    struct analyzer *analyzer = NEW(struct analyzer);
    *analyzer = (struct analyzer){*options, library_new(options), decoder_new()};
    return analyzer;
}

void analyzer_free(struct analyzer *analyzer)
{
    if (!analyzer)
        return;
    library_free(analyzer->library);
    decoder_free(analyzer->decoder);
    free(analyzer);
}

void analyzer_add_symbols(struct analyzer *analyzer, const char *path)
{
    library_add(analyzer->library, path);
}

void analyzer_rescan_symbols(struct analyzer *analyzer)
{
    library_rescan(analyzer->library);
}

const char *analyzer_wanted_build(struct analyzer *analyzer, const char *build_id, struct arena *arena)
{
    struct shared_link link;
    return library_lacking_shared(analyzer->library, build_id, &link) ? arena_copy(arena, link.build_id)
                                                                      : build_id;
}

/* Both notes come early in a core, so a cut or repacked copy gets the same id. */
static void identify(const struct core *core, struct record *record)
{
    enum { ID_DIGITS = 32 };
    char hash[SHA256_TEXT_SIZE];
    GUARD(buffer_release) struct buffer notes = {.limit = 2 * MOST_NOTE_BYTES};
    buffer_append(&notes, core->first_status.at, core->first_status.left);
    buffer_append(&notes, core->auxv.at, core->auxv.left);
    record->id = arena_copy_span(&record->arena, sha256_hex(notes.data, notes.size, hash), ID_DIGITS);
}

static void describe_process(const struct process *process, struct record *record)
{
    const struct core *core = &process->core;
    const struct module *program = process->program;
    record->analyzer = known(ANALYZER_VERSION);
    record->core_size = known((int64_t)core_file_size(core));
    record->arch = process->arch->name;
    record->pid = known(core->pid);
    record->tid = known(core->threads.items[0].tid);
    if (!core->notes_cut)
        record->thread_count = known((int64_t)MAX(core->threads.count, core->original.thread_count));
    record->program = record_text(record, program && program->name ? program->name
                                          : *core->command         ? core->command
                                                                   : NULL);
    record->build_id = arena_copy(&record->arena, program ? program->build_id : NULL);
    record->features.truncated = known(core_is_truncated(core));
    if (core_is_truncated(core))
        record_add_problem(record, "the core was cut short; raise the core size limit where it was written");
}

/* A step that met unfetched bytes may go on to guess, and ask for pages that the real bytes would not lead
 * to. So the steps that depend on the stack wait for it, while the others share a round trip. */
static void examine(struct crash *crash, const struct analyzer_options *options)
{
    static void (*const STEPS[])(struct crash *) = {
        crash_explain_access, crash_check_possible,    crash_find_bit_flip, crash_find_poison,
        crash_find_exception, crash_find_race,         crash_name_returner, crash_find_slip,
        crash_find_message,   crash_describe_red_zone, crash_find_culprit,  runtimes_explain,
    };
    struct process *process = crash->process;
    expect_first_reads(process);
    process_list_modules(process);
    if (image_incomplete(process->core.image))
        return;
    struct thread *failed = runtimes_failed_thread(process), dumper = process->core.threads.items[0];
    process->core.threads.items[0] = *failed;
    *failed = dumper;
    crash_find_fault(crash);
    bool has_stack = crash->walk.end == CHAIN_ROOT || !image_incomplete(process->core.image);
    crash_find_cpu(crash);
    crash_read_environment(crash);
    for (size_t i = 0; has_stack && i < COUNT_OF(STEPS); i++)
        STEPS[i](crash);
    if (image_incomplete(process->core.image))
        return;
    crash_describe_stack(crash, options->cross_check);
    crash_find_noreturn(crash);
    crash_describe_threads(crash, options->all_threads);
    crash_describe_modules(crash);
    describe_process(process, crash->record);
}

enum outcome analyzer_run(struct analyzer *analyzer, struct image *image, struct record **result,
                          struct error *error)
{
    library_trim(analyzer->library);
    GUARD(process_release)
    struct process process = {.library = analyzer->library, .decoder = analyzer->decoder};
    GUARD(record_free) struct record *record = record_new();
    enum outcome outcome = process_open(&process, image, error);
    if (outcome == OUTCOME_DONE) {
        struct crash crash = {&process, record, .variables_left = MOST_VARIABLES};
        record->has_variables = analyzer->options.variables;
        examine(&crash, &analyzer->options);
        walk_release(&crash.walk);
        library_save(analyzer->library);
    }
    if ((outcome = outcome_after_reading(image, outcome, error)) != OUTCOME_DONE)
        return outcome;
    identify(&process.core, record);
    *result = TAKE(record);
    return OUTCOME_DONE;
}
