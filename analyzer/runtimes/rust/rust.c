/* Rust: the text and the place of a panic.
 *
 * The standard library describes a panic to its hook in a struct on the stack, which stays there until the
 * process aborts. Rust fixes no layout, so the struct is known by its shape: a trait object whose data is a
 * String or a &str further up the stack, and beside it a pointer to a file, a line and a column. That needs
 * no symbols, and holds for every release and either panic strategy. */
#include "analyzer/runtimes/runtimes.h"
#include "analyzer/runtimes/rust/payload.h"
#include "base/text.h"

#include <signal.h>

enum { STACK_WORDS = 1024, NEIGHBOURS = 3, MOST_LINES = 1 << 24 };

struct rust_panic {
    uint64_t slot; /* where the hook's struct is */
    uint64_t location;
    char text[RUNTIME_TEXT_SIZE], file[RUNTIME_TEXT_SIZE];
    bool has_text, has_file;
    uint64_t length; /* of the text, which a specimen's writer knows even where the text is in the binary */
    uint32_t line, column;
};

struct rust_location {
    uint64_t file, length;
    uint32_t line, column;
};

/* The file's name is in the binary. Without that, the numbers must do: a vtable has no column. */
static bool read_location(struct runtime_reader reader, uint64_t address, struct rust_panic *panic)
{
    struct process *process = reader.process;
    struct rust_location location;
    char first;
    if (!rust_is_constant(process, address) || !memory_read(process, address, &location, sizeof location) ||
        !module_at(process, location.file) || location.length - 1 >= RUNTIME_TEXT_SIZE - 1 ||
        location.line - 1 >= MOST_LINES || location.column - 1 >= MOST_LINES)
        return false;
    panic->has_file = reader_text(reader, location.file, location.length, panic->file);
    if (!panic->has_file && memory_read(process, location.file, &first, sizeof first))
        return false;
    panic->location = address;
    panic->line = location.line;
    panic->column = location.column;
    return reader_bytes(reader, address, &location, sizeof location);
}

/* The top of a stack. */
struct stack_words {
    uint64_t sp, words[STACK_WORDS];
    size_t count;
};

static bool points_up(const struct stack_words *stack, size_t index)
{
    return stack->words[index] - (stack->sp + 8 * index) < sizeof stack->words;
}

static size_t count_pointers(const struct stack_words *stack, uint64_t address)
{
    size_t count = 0;
    for (size_t i = 0; i < stack->count && stack->sp + 8 * i < address; i++)
        count += stack->words[i] == address;
    return count;
}

static bool is_pointed_to(const struct stack_words *stack, size_t index)
{
    return count_pointers(stack, stack->sp + 8 * index) > 0;
}

/* Whether the words at `index` have the shape of a PanicHookInfo. */
static bool read_hook_info(struct runtime_reader reader, const struct stack_words *stack, size_t index,
                           struct rust_panic *panic)
{
    const uint64_t *words = stack->words + index;
    uint64_t size = points_up(stack, index) ? rust_payload_size(reader, words[1]) : 0;
    const uint64_t beside[] = {words[2], words[3], words[-1]};
    for (size_t i = 0; size && i < COUNT_OF(beside); i++) {
        if (!read_location(reader, beside[i], panic))
            continue;
        panic->slot = stack->sp + 8 * index;
        panic->length = reader_pointer(reader, words[0] + size - 8);
        panic->has_text = rust_read_payload(reader, words[0], size, panic->text);
        return true;
    }
    return false;
}

enum payload_evidence { NO_PAYLOAD, NOT_TEXT, TEXT, TEXT_PASSED_ON };

/* A specimen's writer cannot read a text in the binary, and must come to the same choice. */
static enum payload_evidence weigh_payload(struct runtime_reader reader, const struct stack_words *stack,
                                           uint64_t payload, const struct rust_panic *panic)
{
    bool is_in_binary = !panic->has_file && panic->length - 1 < RUNTIME_TEXT_SIZE &&
                        module_at(reader.process, reader_pointer(reader, payload));
    if (!panic->has_text && !is_in_binary)
        return NOT_TEXT;
    return count_pointers(stack, payload) > 1 ? TEXT_PASSED_ON : TEXT;
}

/* Registers that the hook saved can have the struct's shape too, with the right location but another pointer
 * for the payload. So the best match for the innermost location counts. */
static bool find_by_hook_info(struct runtime_reader reader, const struct stack_words *stack,
                              struct rust_panic *panic)
{
    enum payload_evidence best = NO_PAYLOAD;
    struct rust_panic match;
    for (size_t i = 1; i + NEIGHBOURS < stack->count && best != TEXT_PASSED_ON; i++) {
        if (!read_hook_info(reader, stack, i, &match))
            continue;
        if (best != NO_PAYLOAD && match.location != panic->location)
            break;
        enum payload_evidence evidence = weigh_payload(reader, stack, stack->words[i], &match);
        if (evidence > best) {
            best = evidence;
            *panic = match;
        }
    }
    return best != NO_PAYLOAD;
}

/* Link-time optimization may do away with the hook's struct, and an older release reuses its place. But the
 * panic handler's own argument has the location too, after the message or a pointer to it. The payload is
 * in a frame just inside that one, and was passed on by its address. */
static bool find_by_handler_info(struct runtime_reader reader, const struct stack_words *stack,
                                 struct rust_panic *panic)
{
    enum { PAYLOAD_REACH = 24 };
    const uint64_t *words = stack->words;
    for (size_t info = PAYLOAD_REACH; info + 1 < stack->count; info++) {
        bool may_be_message = points_up(stack, info) || words[info] - 1 < RUNTIME_TEXT_SIZE;
        if (!may_be_message || !read_location(reader, words[info + 1], panic))
            continue;
        for (size_t i = info - 2; i > info - PAYLOAD_REACH; i--) {
            bool is_constant_text =
                module_at(reader.process, words[i]) && words[i + 1] - 1 < RUNTIME_TEXT_SIZE;
            uint64_t size = is_constant_text ? STR_SIZE : STRING_SIZE;
            panic->slot = stack->sp + 8 * i;
            panic->length = words[i + size / 8 - 1];
            panic->has_text =
                is_pointed_to(stack, i) && rust_read_payload(reader, panic->slot, size, panic->text);
            if (panic->has_text || (is_constant_text && !panic->has_file && is_pointed_to(stack, i)))
                return true;
        }
    }
    return false;
}

/* The innermost panic among the words from `sp` on. */
static bool find_panic(struct runtime_reader reader, uint64_t sp, struct rust_panic *panic)
{
    struct stack_words stack;
    stack.sp = sp & -(uint64_t)8;
    uint64_t size = MIN(memory_stack(reader.process, sp).end - stack.sp, sizeof stack.words);
    stack.count = memory_read_some(reader.process, stack.sp, stack.words, size) / 8;
    return find_by_hook_info(reader, &stack, panic) || find_by_handler_info(reader, &stack, panic);
}

/* The struct of a panic that was caught may linger in a part of a later frame that nothing has written to. */
static bool is_live(struct crash *crash, uint64_t slot)
{
    const char *holder = NULL;
    FOR_EACH (frame, &crash->walk.frames) {
        if (frame->sp > slot)
            break;
        if (frame->sp)
            holder = code_name(crash->process, walked_pc(frame));
    }
    return !holder || text_starts_with(holder, "std::panicking::");
}

static bool follows_another(const struct rust_panic *panic)
{
    static const char *const SECOND_PANICS[] = {"panic in a function that cannot unwind",
                                                "panic in a destructor during cleanup"};
    for (size_t i = 0; i < COUNT_OF(SECOND_PANICS); i++)
        if (panic->has_text ? text_equal(panic->text, SECOND_PANICS[i])
                            : panic->length == strlen(SECOND_PANICS[i]))
            return true;
    return false;
}

/* The panic handler's argument is the last to point to the location, and lies in the first frame of the
 * standard library's that the program called. */
static uint64_t end_of_panicking(struct process *process, const struct rust_panic *panic)
{
    enum { REACH = 512 };
    uint64_t end = panic->slot;
    for (uint64_t slot = panic->slot, word; slot < panic->slot + REACH; slot += sizeof word)
        if (memory_word(process, slot, &word) && word == panic->location)
            end = slot;
    return end;
}

static const char *message_of(struct crash *crash, const struct rust_panic *panic)
{
    struct process *process = crash->process;
    struct arena *arena = &crash->record->arena;
    char first[RUNTIME_TEXT_SIZE];
    if (panic->has_text && follows_another(panic) &&
        rust_find_first_panic((struct runtime_reader){process}, process->core.threads.items, crash_sp(crash),
                              first))
        return arena_format(arena, "%s (then: %s)", first, panic->text);
    const char *text = panic->has_text ? panic->text : NULL;
    if (!panic->has_file)
        return text;
    return arena_format(arena, "%s:%u:%u: %s", panic->file, panic->line, panic->column,
                        text ? text : "panicked");
}

/* Older releases abort with an undefined instruction. */
static bool may_be_abort(int signal)
{
    return signal == SIGABRT || signal == SIGILL || signal == SIGTRAP;
}

static void explain(struct crash *crash)
{
    struct record *record = crash->record;
    struct rust_panic panic;
    if (record->message || !(record->features.aborted.value || may_be_abort(crash->signal.number)))
        return;
    if (!find_panic((struct runtime_reader){crash->process}, crash_sp(crash), &panic) ||
        !is_live(crash, panic.slot))
        return;
    record->features.panicked = known(true);
    record->message = record_text(record, message_of(crash, &panic));
    uint64_t end = end_of_panicking(crash->process, &panic);
    /* Where they have names, the lists of library code pass over them. */
    FOR_EACH (frame, &crash->walk.frames)
        frame->is_dying = frame->sp && frame->sp <= end && !code_name(crash->process, walked_pc(frame));
}

static void select_memory(struct process *process, const struct thread *thread,
                          const struct registers *registers, struct runtime_memory *memory)
{
    struct runtime_reader reader = {process, memory->verbatim};
    struct rust_panic panic;
    uint64_t sp = registers->value[process->arch->sp];
    bool gave_up = may_be_abort(process->core.signal.number) || process->core.pid == 1 ||
                   signal_just_raised(process, registers) == SIGABRT;
    if (thread != process->core.threads.items || !gave_up || !find_panic(reader, sp, &panic))
        return;
    if (follows_another(&panic))
        rust_find_first_panic(reader, thread, sp, panic.text);
}

const struct runtime RUST_RUNTIME = {.explain = explain, .select_memory = select_memory};
