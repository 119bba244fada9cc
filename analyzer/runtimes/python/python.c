/* CPython: its frames, the script's name, the holder of the GIL and the text of a fatal error. */
#include "analyzer/runtimes/python/fatal_error.h"
#include "analyzer/runtimes/python/merge.h"

#include <signal.h>

/* A program may hold the interpreter under any name, and then only its stack shows that. */
static bool find_release(struct process *process, const struct walk *walk, struct python_release *release)
{
    enum { NEAR_TOP = 32 };
    bool is_named = python_release_by_names(process, release);
    if (is_named && !release->major)
        python_release_by_symbols(process, release->module, release);
    for (size_t i = 0; !is_named && walk && i < MIN(walk->frames.count, NEAR_TOP); i++) {
        const struct walked_frame *frame = &walk->frames.items[i];
        if (python_is_evaluation(process, frame)) {
            python_release_by_symbols(process, module_at(process, walked_pc(frame)), release);
            return true;
        }
    }
    return is_named;
}

static bool runs_python(struct process *process, const struct python_release *release,
                        const struct walk *walk)
{
    FOR_EACH (frame, &walk->frames) {
        struct module *module = module_at(process, walked_pc(frame));
        bool cannot_tell =
            module == release->module && !release->is_embedded && !module_build(process, module);
        if (cannot_tell || python_is_evaluation(process, frame))
            return true;
    }
    return false;
}

static void report_unread(struct record *record, const struct python_release *release)
{
    if (python_release_is_known(release))
        record_add_problem(record,
                           "no Python frames: the state of Python %d.%d is damaged, is not in the core, "
                           "or is that of a pre-release",
                           release->major, release->minor);
    else if (release->major)
        record_add_problem(record, "no Python frames: this is Python %d.%d, and only 3.%d to 3.%d are read",
                           release->major, release->minor, OLDEST_PYTHON, NEWEST_PYTHON);
    else
        record_add_problem(record, "no Python frames: the version of Python is unknown, or older than 3.%d",
                           OLDEST_PYTHON);
}

static void report_end(struct record *record, enum chain_end end)
{
    if (end == CHAIN_TOO_DEEP)
        record_add_problem(record, "only the innermost %d Python frames were read", MOST_PYTHON_FRAMES);
    else if (end != CHAIN_ROOT)
        record_add_problem(record, "the Python stack is incomplete: the rest is damaged or not in the core");
}

static void add_frames(struct crash *crash, const struct thread *thread, struct walk *walk)
{
    struct process *process = crash->process;
    struct python_release release;
    struct python_thread python;
    if (!find_release(process, walk, &release))
        return;
    if (!python_thread_find((struct runtime_reader){process}, &release, thread, &python)) {
        if (runs_python(process, &release, walk))
            report_unread(crash->record, &release);
        return;
    }
    const char *script = walk == &crash->walk ? python_script(&python) : NULL;
    if (script)
        record_set_label(crash->record, "script", script);
    struct python_stack stack = {0};
    python_read_stack(&python, walk->frames.count ? walk->frames.items[0].sp : 0, &stack);
    report_end(crash->record, stack.end);
    python_merge(process, &release, &stack, walk);
    vector_release(&stack.frames);
}

static void explain(struct crash *crash)
{
    struct python_release release;
    if (!crash->record->features.aborted.value || !find_release(crash->process, &crash->walk, &release))
        return;
    const char *text = python_fatal_error(crash);
    if (text)
        crash->record->message = record_text(crash->record, text);
}

static bool find_gil(struct process *process, struct global_lock *lock)
{
    enum { GIL_SIZE = 224 };
    struct python_release release;
    struct python_thread python;
    if (!find_release(process, NULL, &release))
        return false;
    FOR_EACH (thread, &process->core.threads) {
        uint64_t gil = python_thread_find((struct runtime_reader){process}, &release, thread, &python)
                           ? python_held_gil(&python)
                           : 0;
        if (gil) {
            *lock = (struct global_lock){"the GIL", {gil, gil + GIL_SIZE}, thread->tid};
            return true;
        }
    }
    return false;
}

static void select_memory(struct process *process, const struct thread *thread,
                          const struct registers *registers, struct runtime_memory *memory)
{
    struct runtime_reader reader = {process, memory->verbatim};
    struct python_release release;
    struct python_thread python;
    struct python_stack stack = {0};
    uint64_t sp = registers->value[process->arch->sp];
    if (!python_release_by_names(process, &release))
        return;
    if (signal_just_raised(process, registers) == SIGABRT)
        python_note_fatal_error((struct runtime_reader){process, memory->guessed}, sp);
    int first = release.major ? release.minor : OLDEST_PYTHON, last = release.major ? first : NEWEST_PYTHON;
    /* Where only the symbols can tell the release, the specimen keeps what any release would read. */
    release.major = release.major ? release.major : 3;
    for (release.minor = first; release.minor <= last; release.minor++) {
        if (!python_thread_find(reader, &release, thread, &python))
            continue;
        python_held_gil(&python);
        python_script(&python);
        python_read_stack(&python, sp, &stack);
        vector_release(&stack.frames);
    }
}

const struct runtime PYTHON_RUNTIME = {.explain = explain,
                                       .add_frames = add_frames,
                                       .find_global_lock = find_gil,
                                       .select_memory = select_memory};
