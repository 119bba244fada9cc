/* The C++ exception in flight: its type and, for the standard ones, its text. libstdc++ and libc++ lay it out
 * alike, as the Itanium ABI says. */
#include "analyzer/forensics/crash.h"

#include "analyzer/symbols/demangle.h"
#include "base/text.h"

#include <signal.h>

/* The last byte is 1 for an exception that std::rethrow_exception threw. */
#define GNU_CLASS 0x474e5543432b2b00
#define LLVM_CLASS 0x434c4e47432b2b00

/* From the _Unwind_Exception, which lies between the runtime's header and the thrown object. */
enum { TYPE_BEFORE = 80, LLVM_HEADER_BEFORE = 96, LLVM_PRIMARY_BEFORE = 88, OBJECT_AFTER = 32 };
enum { TLS_REACH = 4096, STACK_REACH = 2048, MOST_CANDIDATES = 48, MOST_BASES = 8, LONGEST_TEXT = 1024 };

static bool is_exception(struct process *process, uint64_t address, uint64_t *class)
{
    return address % 16 == 0 && !module_at(process, address) && memory_allows(process, address, PF_W) &&
           memory_word(process, address, class) &&
           ((*class & ~1ULL) == GNU_CLASS || (*class & ~1ULL) == LLVM_CLASS);
}

/* Tries each word of a range that points off the stack, `offset` bytes further on. */
static uint64_t find_pointed_at(struct process *process, struct region words, struct region stack,
                                uint64_t offset)
{
    uint64_t held[TLS_REACH / 8], class;
    size_t count =
        memory_read_some(process, words.start, held, MIN(words.end - words.start, sizeof held)) / 8;
    for (size_t i = 0, tried = 0; i < count && tried < MOST_CANDIDATES; i++) {
        uint64_t word = held[i];
        if (!word || word % 16 || region_has(stack, word) || module_at(process, word) ||
            !memory_allows(process, word, PF_W))
            continue;
        tried++;
        if (is_exception(process, word + offset, &class))
            return word + offset;
        if (offset && is_exception(process, word + LLVM_HEADER_BEFORE, &class))
            return word + LLVM_HEADER_BEFORE;
    }
    return 0;
}

/* x86-64 keeps it under the thread pointer and aarch64 above it. */
static struct region thread_storage(const struct process *process)
{
    uint64_t pointer = process->core.threads.items[0].thread_pointer & -(uint64_t)8;
    struct region mapped = memory_region(process, pointer);
    if (process->arch->tls_above)
        return (struct region){pointer, MIN(pointer + TLS_REACH, mapped.end)};
    return (struct region){MAX(pointer - MIN(pointer, TLS_REACH), mapped.start), pointer};
}

static struct region stack_top(const struct process *process, const struct registers *registers)
{
    uint64_t sp = registers->value[process->arch->sp] & -(uint64_t)8;
    return (struct region){sp, sp + STACK_REACH};
}

/* std::terminate catches the exception first, which lists it in the thread's storage. That of a runtime
 * loaded by dlopen is elsewhere, but the frames that passed the exception on have saved it. */
static uint64_t find_caught(struct process *process, const struct registers *registers, bool on_stack_too)
{
    struct region stack = memory_stack(process, registers->value[process->arch->sp]);
    uint64_t found = find_pointed_at(process, thread_storage(process), stack, TYPE_BEFORE);
    return found || !on_stack_too ? found : find_pointed_at(process, stack_top(process, registers), stack, 0);
}

/* The _Unwind_Exception in front of the thrown object itself. */
static uint64_t primary_of(struct process *process, uint64_t exception)
{
    uint64_t class, object;
    if (!is_exception(process, exception, &class) || !(class & 1))
        return exception;
    uint64_t slot = exception - (class == (GNU_CLASS | 1) ? TYPE_BEFORE : LLVM_PRIMARY_BEFORE);
    return memory_word(process, slot, &object) ? object - OBJECT_AFTER : 0;
}

static bool read_type_name(struct process *process, uint64_t type, char name[LONGEST_TEXT])
{
    uint64_t address;
    return memory_word(process, type + 8, &address) && memory_text(process, address, name, LONGEST_TEXT) &&
           *name;
}

/* These keep their text in their first member. A type with one base has it in its third word. */
static bool is_standard_error(struct process *process, uint64_t type)
{
    char name[LONGEST_TEXT];
    for (int i = 0; i < MOST_BASES && read_type_name(process, type, name); i++) {
        if (!strcmp(name, "St13runtime_error") || !strcmp(name, "St11logic_error"))
            return true;
        if (!memory_word(process, type + 16, &type))
            break;
    }
    return false;
}

static void describe(struct crash *crash, uint64_t exception)
{
    struct process *process = crash->process;
    struct record *record = crash->record;
    char text[LONGEST_TEXT];
    uint64_t type, what;
    record->features.has_exception = known(true);
    exception = primary_of(process, exception);
    if (!memory_word(process, exception - TYPE_BEFORE, &type) || !read_type_name(process, type, text)) {
        record_add_problem(record,
                           "a C++ exception was in flight, but the binary that names its type is missing");
        return;
    }
    record->exception = demangle_type(&record->arena, text);
    if (is_standard_error(process, type) && memory_word(process, exception + OBJECT_AFTER + 8, &what) &&
        memory_text(process, what, text, sizeof text) && *text)
        record->message = record_text(record, text);
}

static bool is_in_cxx_runtime(struct crash *crash)
{
    enum { NEAR_TOP = 16 };
    for (size_t i = 0; i < MIN(crash->walk.frames.count, NEAR_TOP); i++) {
        const char *name = crash_function_name(crash, walked_pc(&crash->walk.frames.items[i]));
        if (text_starts_with(name, "std::terminate") || text_starts_with(name, "__cxa_") ||
            text_starts_with(name, "__cxxabiv1::") || text_starts_with(name, "libstdc++") ||
            text_starts_with(name, "libc++"))
            return true;
    }
    return false;
}

void crash_find_exception(struct crash *crash)
{
    struct features *features = &crash->record->features;
    uint64_t exception = crash->registers.value[crash->process->arch->exception], class;
    if (crash->walk.arrival.kind)
        features->unwinding = known(is_exception(crash->process, exception, &class));
    if (!features->unwinding.value)
        exception = features->aborted.value
                        ? find_caught(crash->process, &crash->registers, is_in_cxx_runtime(crash))
                        : 0;
    if (exception)
        describe(crash, exception);
}

void exception_memory(struct process *process, const struct registers *registers, range_list *memory)
{
    enum { TYPE_SIZE = 24, OBJECT_SIZE = 64 };
    uint64_t exception = registers->value[process->arch->exception], class, type, word;
    if (!is_exception(process, exception, &class))
        exception =
            signal_just_raised(process, registers) == SIGABRT ? find_caught(process, registers, true) : 0;
    uint64_t both[] = {exception, primary_of(process, exception)};
    for (size_t i = 0; exception && i < COUNT_OF(both); i++)
        *vector_add(memory) =
            (struct range){both[i] - LLVM_HEADER_BEFORE, LLVM_HEADER_BEFORE + OBJECT_AFTER + OBJECT_SIZE};
    if (!exception || !memory_word(process, both[1] - TYPE_BEFORE, &type))
        return;
    if (memory_word(process, both[1] + OBJECT_AFTER + 8, &word))
        *vector_add(memory) = (struct range){word, LONGEST_TEXT};
    for (int i = 0; i < MOST_BASES && module_at(process, type); i++) {
        *vector_add(memory) = (struct range){type, TYPE_SIZE};
        if (memory_word(process, type + 8, &word))
            *vector_add(memory) = (struct range){word, 256};
        if (!memory_word(process, type + 16, &type))
            break;
    }
}
