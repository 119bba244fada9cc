/* Rust: the text and the place of a panic.
 *
 * The standard library describes a panic to its hook in a struct on the stack, which stays there until the
 * process aborts. Rust fixes no layout, so the struct is known by its shape: a trait object whose data is a
 * String or a &str further up the stack, and beside it a pointer to a file, a line and a column. That needs
 * no symbols, and holds for every release and either panic strategy. */
#include "analyzer/runtimes/reader.h"
#include "analyzer/runtimes/runtimes.h"
#include "base/text.h"

#include <signal.h>

enum { STACK_WORDS = 1024, NEIGHBOURS = 3, STR_SIZE = 16, STRING_SIZE = 24, MOST_LINES = 1 << 24 };
#define EXCEPTION_CLASS 0x54535552005a4f4dULL     /* "MOZ\0RUST" in memory */
#define OLD_EXCEPTION_CLASS 0x4d4f5a0052555354ULL /* the same as a big-endian number */
#define HEAP_REACH (32 * MIB)

struct rust_panic {
    uint64_t slot; /* where the hook's struct is */
    char text[RUNTIME_TEXT_SIZE], file[RUNTIME_TEXT_SIZE];
    bool has_text, has_file;
    uint64_t length; /* of the text, which a specimen's writer knows even where the text is in the binary */
    uint32_t line, column;
};

struct rust_vtable {
    uint64_t drop, size, alignment, type_id;
};

struct rust_location {
    uint64_t file, length;
    uint32_t line, column;
};

static bool is_constant(struct process *process, uint64_t address)
{
    return address % 8 == 0 && module_at(process, address) && !memory_allows(process, address, PF_W);
}

/* The size of the value behind a `dyn Any` if it can be a &str or a String, or 0. */
static uint64_t payload_size(struct runtime_reader reader, uint64_t address)
{
    struct rust_vtable table;
    if (!is_constant(reader.process, address) ||
        !memory_read(reader.process, address, &table, sizeof table) ||
        (table.size != STR_SIZE && table.size != STRING_SIZE) || table.alignment != 8 ||
        !memory_is_code(reader.process, table.type_id))
        return 0;
    reader_bytes(reader, address, &table, sizeof table);
    return table.size;
}

/* A String ends with its length. The order of its capacity and its address has changed three times. */
static bool read_payload(struct runtime_reader reader, uint64_t address, uint64_t size, char *out)
{
    uint64_t words[STRING_SIZE / 8];
    if (!reader_bytes(reader, address, words, size))
        return false;
    if (size == STR_SIZE)
        return reader_text(reader, words[0], words[1], out);
    return MIN(words[0], words[1]) >= words[2] && reader_text(reader, MAX(words[0], words[1]), words[2], out);
}

/* The file's name is in the binary. Without that, the numbers must do: a vtable has no column. */
static bool read_location(struct runtime_reader reader, uint64_t address, struct rust_panic *panic)
{
    struct process *process = reader.process;
    struct rust_location location;
    char first;
    if (!is_constant(process, address) || !memory_read(process, address, &location, sizeof location) ||
        !module_at(process, location.file) || location.length - 1 >= RUNTIME_TEXT_SIZE - 1 ||
        location.line - 1 >= MOST_LINES || location.column - 1 >= MOST_LINES)
        return false;
    panic->has_file = reader_text(reader, location.file, location.length, panic->file);
    if (!panic->has_file && memory_read(process, location.file, &first, sizeof first))
        return false;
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

/* PanicHookInfo. */
static bool find_by_hook_info(struct runtime_reader reader, const struct stack_words *stack,
                              struct rust_panic *panic)
{
    const uint64_t *words = stack->words;
    for (size_t i = 1; i + NEIGHBOURS < stack->count; i++) {
        uint64_t size = points_up(stack, i) ? payload_size(reader, words[i + 1]) : 0;
        const uint64_t beside[] = {words[i + 2], words[i + 3], words[i - 1]};
        for (size_t j = 0; size && j < COUNT_OF(beside); j++) {
            if (!read_location(reader, beside[j], panic))
                continue;
            panic->slot = stack->sp + 8 * i;
            panic->length = reader_pointer(reader, words[i] + size - 8);
            panic->has_text = read_payload(reader, words[i], size, panic->text);
            return true;
        }
    }
    return false;
}

static bool is_pointed_to(const struct stack_words *stack, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (stack->words[i] == stack->sp + 8 * index)
            return true;
    return false;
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
            panic->has_text = is_pointed_to(stack, i) && read_payload(reader, panic->slot, size, panic->text);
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

/* An exception in flight names the frame that is to catch it, which tells whose it is. Freeing one erases its
 * class. The boxed payload follows a header whose size differs between releases. */
static bool read_exception(struct runtime_reader reader, uint64_t address, struct region stack, char *out)
{
    enum { CATCHING_FRAME = 3, WORDS = 12 };
    uint64_t words[WORDS];
    if (!memory_read(reader.process, address, words, sizeof words) ||
        !region_has(stack, words[CATCHING_FRAME]))
        return false;
    for (size_t i = CATCHING_FRAME + 1; i + 1 < WORDS; i++) {
        uint64_t size = may_be_structure(reader.process, words[i]) ? payload_size(reader, words[i + 1]) : 0;
        if (size && read_payload(reader, words[i], size, out))
            return reader_bytes(reader, address, words, sizeof words);
    }
    return false;
}

/* It reads in growing pieces, since most heaps are small, and printing a backtrace makes them large. */
static bool search_heap(struct runtime_reader reader, uint64_t start, struct region stack, char *out)
{
    const struct core *core = &reader.process->core;
    uint64_t end = MIN(start + HEAP_REACH, memory_region(reader.process, start).end), words[PAGE / 8];
    uint64_t expected = start &= -(uint64_t)PAGE;
    for (uint64_t at = start; at < end && !image_incomplete(core->image); at += PAGE) {
        if (at == expected) {
            expected = MIN(end, at + MAX(MIB, 7 * (at - start)));
            core_expect(core, at, expected - at);
        }
        size_t count = memory_read_some(reader.process, at, words, sizeof words) / 8;
        for (size_t i = 0; i < count; i += 2)
            if ((words[i] == EXCEPTION_CLASS || words[i] == OLD_EXCEPTION_CLASS) &&
                read_exception(reader, at + 8 * i, stack, out))
                return true;
    }
    return false;
}

/* A panic that unwinds into a function that must not unwind ends in a second panic, which says only that.
 * Nothing points to the first one's exception then, but the allocator's thread-local variables point to the
 * thread's heap. */
static bool find_first_panic(struct runtime_reader reader, const struct thread *thread, uint64_t sp,
                             char *out)
{
    enum { TLS_WORDS = 128, MOST_HEAPS = 4 };
    struct process *process = reader.process;
    struct region stack = {sp, memory_stack(process, sp).end}, searched = {0};
    uint64_t words[TLS_WORDS];
    uint64_t start = thread->thread_pointer - (process->arch->tls_above ? 0 : sizeof words);
    size_t count = memory_read_some(process, start, words, sizeof words) / 8;
    for (size_t i = 0, heaps = 0; i < count && heaps < MOST_HEAPS; i++) {
        if (!may_be_structure(process, words[i]) || module_at(process, words[i]) ||
            region_has(memory_region(process, sp), words[i]) || region_has(searched, words[i]))
            continue;
        if (search_heap(reader, words[i], stack, out))
            return true;
        searched = memory_region(process, words[i]);
        heaps++;
    }
    return false;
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

static const char *message_of(struct crash *crash, const struct rust_panic *panic)
{
    struct process *process = crash->process;
    struct arena *arena = &crash->record->arena;
    char first[RUNTIME_TEXT_SIZE];
    if (panic->has_text && follows_another(panic) &&
        find_first_panic((struct runtime_reader){process}, process->core.threads.items, crash_sp(crash),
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
        find_first_panic(reader, thread, sp, panic.text);
}

const struct runtime RUST_RUNTIME = {.explain = explain, .select_memory = select_memory};
