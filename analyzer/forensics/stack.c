/* Puts the stacks into the record, with their names. */
#include "analyzer/forensics/crash.h"

#include "analyzer/forensics/twins.h"
#include "analyzer/runtimes/runtimes.h"
#include "analyzer/unwind/libunwind_check.h"
#include "analyzer/unwind/recursion.h"
#include "analyzer/variables/frame.h"

enum { MOST_RECORD_FRAMES = 1024 };

static void add_interpreted_frame(struct record *record, const struct walked_frame *walked,
                                  frame_list *frames)
{
    const struct interpreted_frame *place = walked->interpreted;
    *vector_add(frames) = (struct frame){
        .kind = place->kind,
        .function = record_text(record, place->function),
        .file = record_text(record, place->file),
        .line = {place->line, place->line > 0},
        .inlined = known(false),
        .trust = walked->trust,
        .omitted = {(int64_t)walked->omitted, walked->omitted > 0},
    };
}

static void add_frame(struct crash *crash, const struct walk *walk, const struct walked_frame *walked,
                      frame_list *frames)
{
    static const struct source_place NOWHERE;
    struct record *record = crash->record;
    uint64_t linked;
    struct build *build = build_at(crash->process, walked_pc(walked), &linked);
    struct module *module = module_at(crash->process, walked_pc(walked));
    struct location location = build ? *build_locate(build, linked) : (struct location){&NOWHERE, 1};
    if (location.is_shared)
        location = crash_locate_twin(crash, walk, walked, location);
    struct frame frame = {.trust = walked->trust};
    if (module) {
        module->is_on_stack = true;
        module->lacks_split_unit |= location.lacks_split_unit;
        module->lacks_inlined_names |= location.lacks_inlined_names;
        frame.module = record_text(record, module->name);
    } else if (memory_is_code(crash->process, walked->pc)) {
        frame.kind = FRAME_GENERATED;
    }
    if (walked->pc)
        frame.offset = known((int64_t)(walked->pc - (module ? module->bias : 0)));

    bool room_for_inlines = frames->count + location.count < MOST_RECORD_FRAMES && !walked->function_only;
    for (size_t i = room_for_inlines ? 0 : location.count - 1; i < location.count; i++) {
        const struct source_place *place = &location.places[i];
        frame.function = arena_copy(&record->arena, place->function ?: walked->imported_name);
        frame.file = arena_copy(&record->arena, place->file);
        frame.line = place->line > 0 && !walked->function_only ? known(place->line) : (struct maybe){0};
        frame.inlined = known(i + 1 < location.count);
        if (walked->omitted && i + 1 == location.count)
            frame.omitted = known((int64_t)walked->omitted);
        *vector_add(frames) = frame;
    }
}

/* The core has the vector registers as they were last, and so not those under a signal handler. */
static void add_variables(struct crash *crash, struct stack_frame frame, const struct thread *thread,
                          struct frame *places, size_t count)
{
    const struct arch *arch = crash->process->arch;
    const struct registers *registers = walk_registers(frame.walk, frame.index);
    struct cursor floats = thread->floats;
    cursor_take(&floats, arch->vectors_at);
    if (!frame.index && registers && registers->pc == thread->registers.pc)
        frame.vectors = cursor_slice(&floats, arch->vector_count * VECTOR_SIZE);
    frame_describe_variables(&frame, crash->record, places, count, &crash->variables_left);
}

void crash_add_frames(struct crash *crash, const struct thread *thread, struct walk *walk, frame_list *frames)
{
    recursion_fold(walk);
    FOR_EACH (walked, &walk->frames) {
        size_t first = frames->count;
        if (walked->interpreted)
            add_interpreted_frame(crash->record, walked, frames);
        else
            add_frame(crash, walk, walked, frames);
        struct stack_frame frame = {crash->process, walk, (size_t)(walked - walk->frames.items)};
        if (crash->record->has_variables && !walked->interpreted)
            add_variables(crash, frame, thread, frames->items + first, frames->count - first);
    }
}

static void consult_second_unwinder(struct crash *crash, bool reports)
{
    struct record *record = crash->record;
    struct libunwind_check opinion = libunwind_check(crash->process, &crash->registers, &crash->walk);
    record->features.cross_check = opinion.verdict;
    if (opinion.verdict == LIBUNWIND_UNAVAILABLE && reports)
        record_add_problem(record, "no cross-check: this build's libunwind cannot read %s cores",
                           crash->process->arch->name);
    if (opinion.verdict != LIBUNWIND_DIFFERS && (opinion.verdict != LIBUNWIND_STOPS || !reports))
        return;
    const char *ours = crash_function_name(crash, walked_pc(&crash->walk.frames.items[opinion.frame]));
    const char *theirs = opinion.pc ? crash_function_name(crash, opinion.pc - 1) : "nothing more";
    record_add_problem(record, "the unwinders disagree: where epicore has %s, libunwind has %s",
                       ours ? ours : "generated code", theirs ? theirs : "generated code");
}

/* Without the last frame's binary, libunwind knows no more than we do. */
static bool may_know_more(struct crash *crash)
{
    const struct walk *walk = &crash->walk;
    uint64_t linked;
    return walk->end == CHAIN_BROKEN && walk->frames.count &&
           build_at(crash->process, walked_pc(&walk->frames.items[walk->frames.count - 1]), &linked);
}

void crash_describe_stack(struct crash *crash, bool cross_check)
{
    struct record *record = crash->record;
    if (cross_check || may_know_more(crash))
        consult_second_unwinder(crash, cross_check);
    record->features.chain_end = crash->walk.end;
    if (crash->walk.uncounted)
        record_add_problem(
            record, "the middle of the recursion was not read, so it has more frames than are counted");
    else
        record->features.stack_depth = known((int64_t)walk_depth(&crash->walk));
    record->features.return_slot_damaged = known(crash->walk.return_slot_damaged);
    runtimes_add_frames(crash, crash->process->core.threads.items, &crash->walk);
    crash_add_frames(crash, crash->process->core.threads.items, &crash->walk, &record->frames);
    crash_place_culprit(crash);
    if (crash->walk.end == CHAIN_NOT_IN_CORE)
        record_add_problem(record, "the stack is incomplete: the core does not hold the rest of it");
    else if (crash->walk.end != CHAIN_ROOT)
        record_add_problem(record, "the stack could not be followed to the thread's start");
}
