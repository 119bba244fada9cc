/* AddressSanitizer keeps all that it prints. The others leave at most their last line, on the stack; and
 * where not even that is left, the function that reported the error tells its kind. */
#include "analyzer/forensics/sanitizer.h"

#include "analyzer/forensics/pages.h"
#include "base/text.h"

#include <ctype.h>

#define SUMMARY "SUMMARY: "
#define UNDEFINED "UndefinedBehaviorSanitizer: "
enum {
    LONGEST_LINE = 1024,
    REPORT_REACH = 65536,
    RUNTIME_DATA_REACH = 256 * 1024,
    NEAR_TOP = 32,
    MOST_LEAK_FRAMES = 256
};

/* A report starts with a row of equals signs, and that of leaks with an empty line before it. */
static bool starts_report(const char head[PAGE_HEAD_SIZE])
{
    return (*head == '=' || *head == '\n') && !memcmp(head + 1, "=======", PAGE_HEAD_SIZE - 1);
}

/* AddressSanitizer maps terabytes of shadow memory. */
static bool has_shadow(const struct core *core)
{
    FOR_EACH (segment, &core->segments)
        if (segment->end - segment->start >= 1024 * GIB)
            return true;
    return false;
}

/* An error's report is held by a frame that is still on the stack, and that of leaks by a variable of the
 * runtime. Where the runtime is linked in, its variables come before the program's. */
static struct found_pages find_report(struct process *process, uint64_t sp)
{
    struct found_pages found = find_pages(process, sp & -(uint64_t)8, PAGE, starts_report);
    if (found.start || !has_shadow(&process->core))
        return found;
    const struct module *runtime =
        module_named(process, "libasan.") ?: module_named(process, "libclang_rt.asan") ?: process->program;
    if (!runtime || runtime->bss_start >= runtime->data_end)
        return found;
    uint64_t start = runtime->bss_start & -(uint64_t)8;
    return find_pages(process, start, MIN(runtime->data_end - start, RUNTIME_DATA_REACH), starts_report);
}

/* Allocated, and ended by a NUL. */
static char *read_report(struct process *process, uint64_t start)
{
    char *text = must_allocate(REPORT_REACH + 1, 1);
    core_expect(&process->core, start, REPORT_REACH);
    memory_read_some(process, start, text, REPORT_REACH);
    return text;
}

/* A line on the stack may have been written over, and then it does not end as a line does. */
static void keep_line(struct record *record, const char *prefix, const char *line)
{
    int length = 0;
    while (length < LONGEST_LINE && isprint((unsigned char)line[length]))
        length++;
    if (length < LONGEST_LINE && line[length] && line[length] != '\n')
        return;
    GUARD(free) char *message = must_format("%s%.*s", prefix, length, line);
    record->message = record_text(record, text_trim(message));
}

/* The first leak is the largest. Each line of its stack, "    #1 0x55d0 in ...", gives the address before
 * a return address. */
static void adopt_allocation_stack(struct crash *crash, const char *leak)
{
    struct walk walk = {.end = CHAIN_ROOT};
    for (const char *line = strchr(leak, '\n'); line && walk.frames.count < MOST_LEAK_FRAMES;
         line = strchr(line + 1, '\n')) {
        const char *mark = line + 1 + strspn(line + 1, " ");
        uint64_t pc = *mark == '#' ? strtoull(mark + 1 + strspn(mark + 1, DECIMAL_DIGITS), NULL, 16) : 0;
        if (!memory_is_code(crash->process, pc))
            break;
        *vector_add(&walk.frames) = (struct walked_frame){pc + 1, .trust = TRUST_RUNTIME};
    }
    if (!walk.frames.count)
        return;
    walk_release(&crash->walk);
    crash->walk = walk;
    crash->record->features.allocation_stack = known(true);
}

static void read_kept_report(struct crash *crash, uint64_t start)
{
    GUARD(free) char *report = read_report(crash->process, start);
    const char *summary = strstr(report, SUMMARY), *leak = strstr(report, "irect leak of ");
    if (summary)
        keep_line(crash->record, "", summary + strlen(SUMMARY));
    if (leak && strstr(report, "ERROR: LeakSanitizer"))
        adopt_allocation_stack(crash, leak);
}

static void read_last_line(struct crash *crash)
{
    static const char ERROR[] = ": runtime error: ";
    char stack[2 * PAGE + 1] = "";
    size_t size = memory_read_some(crash->process, crash_sp(crash) - PAGE, stack, sizeof stack - 1);
    const char *summary = memmem(stack, size, SUMMARY, strlen(SUMMARY));
    const char *error = memmem(stack, size, ERROR, strlen(ERROR));
    if (error)
        keep_line(crash->record, UNDEFINED, error + strlen(ERROR));
    if (!crash->record->message && summary && strstr(summary, "Sanitizer: "))
        keep_line(crash->record, "", summary + strlen(SUMMARY));
}

/* "add overflow" for __ubsan_handle_add_overflow_abort, and "type mismatch" for ..._type_mismatch_v1. */
static const char *undefined_kind(struct arena *arena, const char *handled)
{
    char *kind = arena_copy(arena, handled);
    static const char *const SUFFIXES[] = {"_abort", "_minimal", "_v1"};
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++)
        if (text_ends_with(kind, SUFFIXES[i]))
            kind[strlen(kind) - strlen(SUFFIXES[i])] = '\0';
    for (char *at = kind; (at = strchr(at, '_'));)
        *at = ' ';
    return arena_format(arena, UNDEFINED "%s", kind);
}

static const char *kind_reported_by(struct arena *arena, const char *function)
{
    static const char UBSAN_HANDLER[] = "__ubsan_handle_";
    static const char *const KINDS[][2] = {
        {"__tsan::ReportRace", "ThreadSanitizer: data race"},
        {"__tsan_read", "ThreadSanitizer: data race"},
        {"__tsan_write", "ThreadSanitizer: data race"},
        {"__tsan::ReportDeadlock", "ThreadSanitizer: lock-order-inversion (potential deadlock)"},
        {"__tsan::ReportMutexMisuse", "ThreadSanitizer: misuse of a mutex"},
        {"__tsan::ReportDestroyLocked", "ThreadSanitizer: destroy of a locked mutex"},
        {"__tsan::MutexDestroy", "ThreadSanitizer: destroy of a locked mutex"},
        {"__tsan::ThreadFinalize", "ThreadSanitizer: thread leak"},
        {"__msan_warning", "MemorySanitizer: use-of-uninitialized-value"},
        {"__lsan::", "LeakSanitizer: detected memory leaks"},
    };
    if (text_starts_with(function, UBSAN_HANDLER))
        return undefined_kind(arena, function + strlen(UBSAN_HANDLER));
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (text_starts_with(function, KINDS[i][0]))
            return KINDS[i][1];
    return NULL;
}

void sanitizer_read_report(struct crash *crash)
{
    struct record *record = crash->record;
    const char *kind = NULL;
    bool is_dying = false;
    for (size_t i = 0; i < MIN(crash->walk.frames.count, NEAR_TOP) && !kind; i++) {
        const struct walked_frame *frame = &crash->walk.frames.items[i];
        const char *function = code_name(crash->process, walked_pc(frame)) ?: frame->imported_name;
        is_dying |= text_starts_with(function, "__sanitizer::");
        kind = kind_reported_by(&record->arena, function);
    }
    uint64_t report = find_report(crash->process, crash_sp(crash)).start;
    if (report)
        read_kept_report(crash, report);
    if (!record->message && (kind || is_dying))
        read_last_line(crash);
    if (!record->message)
        record->message = kind;
}

void sanitizer_memory(struct process *process, uint64_t sp, range_list *memory)
{
    struct found_pages found = find_report(process, sp);
    if (!found.start)
        return;
    GUARD(free) char *report = read_report(process, found.start);
    *vector_add(memory) = (struct range){found.pointer, 8};
    *vector_add(memory) = (struct range){found.start, strlen(report) + 1};
}
