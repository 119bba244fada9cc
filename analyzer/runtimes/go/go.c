/* Go: the way from the system stack to the goroutine, and the text of panics and fatal errors. */
#include "analyzer/runtimes/go/goroutine.h"
#include "analyzer/runtimes/runtimes.h"
#include "base/text.h"

#include <signal.h>

#define SIGNAL_STACK (32 * KIB)
enum { MOST_DYING_FRAMES = 16, MOST_THROW_WORDS = 16 };

/* The outermost signal that a thread is handling in Go's code; its number is 0 if there is none. */
static struct signal_info handled_signal(struct process *process, const struct thread *thread)
{
    struct signal_info signal = {0};
    struct region stack;
    uint64_t running = thread->registers.value[process->arch->goroutine];
    if (!go_machine_of((struct runtime_reader){process}, &thread->registers) ||
        !memory_read(process, running, &stack, sizeof stack) || stack.end - stack.start > SIGNAL_STACK)
        return signal;
    stack.start = thread->registers.value[process->arch->sp];
    for (struct signal_frame frame; signal_frame_find(process, stack, &frame);
         stack.start = frame.address + 1)
        signal = signal_frame_cause(process, &frame);
    return signal;
}

static bool is_relayed(const struct process *process, struct signal_info signal)
{
    return signal.number == SIGQUIT && signal.has_code && signal.code <= 0 &&
           signal.sender == process->core.pid;
}

/* Up to Go 1.21, a thread that gets a fatal signal sends SIGQUIT on from thread to thread, so that each
 * prints its stack, and the last one dumps the core. The others still wait in their handlers. */
static struct thread *failed_thread(struct process *process)
{
    struct core *core = &process->core;
    bool may_be_go = !process->library || code_is_go(process, core->threads.items->registers.pc);
    if (core->signal.number != SIGABRT || !may_be_go ||
        !is_relayed(process, handled_signal(process, core->threads.items)))
        return NULL;
    FOR_EACH (thread, &core->threads) {
        struct signal_info signal = handled_signal(process, thread);
        if (signal_is_fatal(signal.number) && !is_relayed(process, signal))
            return thread;
    }
    return NULL;
}

/* The first frames of the system stack. The linker calls assembly functions "NAME.abi0". */
static bool is_switch(const char *function)
{
    static const char *const SWITCHES[] = {"runtime.systemstack", "runtime.morestack", "runtime.asmcgocall",
                                           "runtime.mcall"};
    for (size_t i = 0; i < COUNT_OF(SWITCHES); i++) {
        size_t length = strlen(SWITCHES[i]);
        if (text_starts_with(function, SWITCHES[i]) && (!function[length] || function[length] == '.'))
            return true;
    }
    return false;
}

/* The register that holds g is lost in C code without call frame information, and in C code that a signal
 * handler has made call the runtime. The thread that dumped is then back in Go's code. */
static uint64_t machine_on_system_stack(struct process *process, const struct position *frame)
{
    struct runtime_reader reader = {process};
    uint64_t machine = go_machine_of(reader, &frame->registers);
    if (machine)
        return machine;
    struct region system_stack;
    machine = go_machine_of(reader, &process->core.threads.items[0].registers);
    bool is_ours =
        reader_bytes(reader, reader_pointer(reader, machine), &system_stack, sizeof system_stack) &&
        region_has(system_stack, position_sp(process, frame));
    return is_ours ? machine : 0;
}

static enum step_result enter_goroutine(struct process *process, const struct position *frame,
                                        struct position *caller)
{
    struct goroutine goroutine;
    uint64_t machine = machine_on_system_stack(process, frame);
    if (!machine)
        return STEP_UNKNOWN;
    /* The scheduler works for no goroutine, and its stack begins here. */
    if (!go_current_goroutine((struct runtime_reader){process}, machine, &goroutine))
        return STEP_ROOT;
    if (!region_has(goroutine.stack, goroutine.saved_sp) || !code_is_go(process, goroutine.saved_pc))
        return STEP_UNKNOWN;
    process->heap_stack = goroutine.stack;
    *caller =
        position_above(process, &(struct position){0}, goroutine.saved_pc, goroutine.saved_sp, TRUST_RUNTIME);
    caller->interrupted = code_call_before(process, goroutine.saved_pc).kind != SITE_CALL;
    register_set(&caller->registers, process->arch->goroutine, goroutine.self);
    return STEP_TAKEN;
}

/* The signal handler makes it look as if the faulting instruction had called runtime.sigpanic. That may be an
 * instruction of C's, whose frame pointer lies under the return address. */
static enum step_result leave_signal_panic(struct process *process, const struct position *frame,
                                           struct position *caller)
{
    const struct unwind_rule *rule = code_rule(process, position_pc(frame));
    uint64_t record[2];
    if (!call_pushes(process->arch) || !rule || rule->cfa_register != process->arch->sp)
        return STEP_NO_RULE;
    uint64_t sp = position_sp(process, frame) + (uint64_t)rule->cfa_offset;
    if (!memory_read(process, sp - sizeof record, record, sizeof record) ||
        !memory_is_code(process, record[1]) || code_is_go(process, record[1]))
        return STEP_NO_RULE;
    *caller = position_above(process, &(struct position){0}, record[1], sp, TRUST_RUNTIME);
    caller->interrupted = true;
    register_set(&caller->registers, process->arch->fp, record[0]);
    return STEP_TAKEN;
}

/* A goroutine's stack lies in the heap, so only its g tells where it ends. */
static bool is_on_goroutine(struct process *process, const struct position *frame)
{
    struct runtime_reader reader = {process};
    struct goroutine goroutine;
    uint64_t sp = position_sp(process, frame);
    if (!region_has(process->heap_stack, sp) &&
        go_current_goroutine(reader, go_machine_of(reader, &frame->registers), &goroutine))
        process->heap_stack = goroutine.stack;
    return region_has(process->heap_stack, sp);
}

static enum step_result step(struct process *process, const struct position *frame, struct position *caller)
{
    if (!code_is_go(process, position_pc(frame)) || is_on_goroutine(process, frame))
        return STEP_NO_RULE;
    const char *function = code_name(process, position_pc(frame));
    if (text_equal(function, "runtime.sigpanic"))
        return leave_signal_panic(process, frame, caller);
    return is_switch(function) ? enter_goroutine(process, frame, caller) : STEP_NO_RULE;
}

/* runtime.throw and runtime.fatal print from the system stack, through a closure that is all of their frame.
 */
static bool thrown_text(struct process *process, const struct walked_frame *frame,
                        char out[RUNTIME_TEXT_SIZE])
{
    const struct unwind_rule *rule = code_rule(process, walked_pc(frame));
    uint64_t words[MOST_THROW_WORDS];
    size_t count = rule ? MIN((uint64_t)rule->cfa_offset / 8, MOST_THROW_WORDS) : 0;
    if (!memory_read(process, frame->sp, words, count * 8))
        return false;
    for (size_t i = 0; i + 1 < count; i++)
        if (words[i + 1] < RUNTIME_TEXT_SIZE &&
            reader_text((struct runtime_reader){process}, words[i], words[i + 1], out))
            return true;
    return false;
}

static bool panic_text(struct crash *crash, char out[RUNTIME_TEXT_SIZE])
{
    struct runtime_reader reader = {crash->process};
    struct goroutine goroutine;
    return go_current_goroutine(reader, go_machine_of(reader, &crash->registers), &goroutine) &&
           go_panic_text(reader, &goroutine, out);
}

static void set_last_words(struct record *record, const char *heading, const char *text)
{
    record->features.panicked = known(true);
    if (text)
        record->message = record_text(record, arena_format(&record->arena, "%s: %s", heading, text));
}

static void explain(struct crash *crash)
{
    struct process *process = crash->process;
    struct record *record = crash->record;
    char text[RUNTIME_TEXT_SIZE];
    if (!record->features.aborted.value)
        return;
    for (size_t i = 0; i < MIN(crash->walk.frames.count, MOST_DYING_FRAMES); i++) {
        const struct walked_frame *frame = &crash->walk.frames.items[i];
        if (!code_is_go(process, walked_pc(frame)))
            return;
        const char *function = code_name(process, walked_pc(frame));
        if (text_equal(function, "runtime.fatalpanic")) {
            set_last_words(record, "panic", panic_text(crash, text) ? text : NULL);
            return;
        }
        if (text_equal(function, "runtime.throw") || text_equal(function, "runtime.fatal")) {
            bool has_text = thrown_text(process, frame, text);
            set_last_words(record, "fatal error", has_text ? text : NULL);
            if (has_text && text_equal(text, "stack overflow"))
                record->features.stack_exhausted = known(true);
            return;
        }
    }
}

static void select_memory(struct process *process, const struct thread *thread,
                          const struct registers *registers, struct runtime_memory *memory)
{
    (void)thread;
    struct runtime_reader reader = {process, memory->verbatim};
    struct goroutine goroutine;
    struct region system_stack;
    char text[RUNTIME_TEXT_SIZE];
    uint64_t machine = go_machine_of(reader, registers);
    if (!machine)
        return;
    reader_bytes(reader, reader_pointer(reader, machine), &system_stack, sizeof system_stack);
    if (!go_current_goroutine(reader, machine, &goroutine))
        return;
    process->heap_stack = goroutine.stack;
    go_panic_text(reader, &goroutine, text);
    if (region_has(goroutine.stack, goroutine.saved_sp))
        memory->other_sp = goroutine.saved_sp;
}

const struct runtime GO_RUNTIME = {
    .failed_thread = failed_thread, .step = step, .explain = explain, .select_memory = select_memory};
