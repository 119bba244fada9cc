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
#define HEAP_REACH (1 * MIB)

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

static bool read_location(struct runtime_reader reader, uint64_t address, struct rust_panic *panic)
{
    struct rust_location location;
    if (!is_constant(reader.process, address) ||
        !memory_read(reader.process, address, &location, sizeof location) ||
        !module_at(reader.process, location.file) || location.length - 1 >= PAGE ||
        location.line - 1 >= MOST_LINES || location.column >= MOST_LINES)
        return false;
    reader_bytes(reader, address, &location, sizeof location);
    panic->has_file = reader_text(reader, location.file, location.length, panic->file);
    panic->line = location.line;
    panic->column = location.column;
    return true;
}

/* The innermost panic among the words from `sp` on. */
static bool find_panic(struct runtime_reader reader, uint64_t sp, struct rust_panic *panic)
{
    uint64_t words[STACK_WORDS];
    sp &= -(uint64_t)8;
    uint64_t end = memory_stack(reader.process, sp).end;
    size_t count = memory_read_some(reader.process, sp, words, MIN(end - sp, sizeof words)) / 8;
    for (size_t i = NEIGHBOURS; i + NEIGHBOURS < count; i++) {
        uint64_t slot = sp + 8 * i;
        uint64_t size = words[i] - slot < sizeof words ? payload_size(reader, words[i + 1]) : 0;
        const uint64_t beside[] = {words[i + 2], words[i + 3], words[i - 1]};
        for (size_t j = 0; size && j < COUNT_OF(beside); j++) {
            if (!read_location(reader, beside[j], panic))
                continue;
            panic->slot = slot;
            panic->length = reader_pointer(reader, words[i] + size - 8);
            panic->has_text = read_payload(reader, words[i], size, panic->text);
            return true;
        }
    }
    return false;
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

static bool search_heap(struct runtime_reader reader, uint64_t start, struct region stack, char *out)
{
    enum { ALIGNMENT = 16 };
    uint64_t end = MIN(start + HEAP_REACH, memory_region(reader.process, start).end), class;
    core_expect(&reader.process->core, start, end - start);
    for (uint64_t at = start & -(uint64_t)ALIGNMENT; at < end; at += ALIGNMENT)
        if (core_read(&reader.process->core, at, &class, sizeof class) == PRESENT &&
            (class == EXCEPTION_CLASS || class == OLD_EXCEPTION_CLASS) &&
            read_exception(reader, at, stack, out))
            return true;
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
        searched = (struct region){words[i], words[i] + HEAP_REACH};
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
