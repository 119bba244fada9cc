/* The text that a program left behind as it gave up. */
#include "analyzer/forensics/crash.h"

#include "analyzer/forensics/last_words/on_stack.h"
#include "analyzer/forensics/pages.h"
#include "analyzer/forensics/sanitizer.h"
#include "analyzer/process/loader.h"
#include "base/text.h"

#include <ctype.h>
#include <signal.h>

enum {
    LONGEST_MESSAGE = 1024,
    LIBC_DATA_REACH = 16384,
    STATIC_LIBC_REACH = 32768,
    LOG_DATA_REACH = 256 * 1024
};

struct found {
    uint64_t text;
    uint64_t pointer, start; /* the word that led to it, if one did, and where the search of it began */
};

/* glibc puts the size of the pages in front of the text. */
static bool starts_abort_message(const char head[PAGE_HEAD_SIZE])
{
    uint32_t size;
    memcpy(&size, head, sizeof size);
    for (size_t i = sizeof size; i < PAGE_HEAD_SIZE; i++)
        if (!isprint((unsigned char)head[i]))
            return false;
    return size && size % PAGE == 0 && size <= MIB;
}

/* __abort_msg; where there is no symbol for it, the word near the start of libc's .bss that points at such
 * pages. */
static struct found find_abort_message(struct process *process)
{
    struct module *libc = module_named(process, "libc.so") ?: module_named(process, "libc-2.") ?: process->program;
    if (!libc)
        return (struct found){0};
    uint64_t variable = module_variable(process, libc, "__abort_msg");
    uint64_t bss = MAX(libc->bss_start, libc->data_start) & -(uint64_t)8;
    /* A static program has libc's variables after its own. */
    bool is_static = libc == process->program;
    size_t reach =
        libc->data_end > bss ? MIN(libc->data_end - bss, is_static ? STATIC_LIBC_REACH : LIBC_DATA_REACH) : 0;
    if (is_static)
        bss = (libc->data_end - reach) & -(uint64_t)8;
    struct found_pages pages =
        find_pages(process, variable ?: bss, variable ? 8 : reach, starts_abort_message);
    return (struct found){pages.start ? pages.start + sizeof(uint32_t) : 0, pages.pointer, pages.start};
}

static struct found fatal_line_among(struct process *process, uint64_t start, uint64_t size)
{
    enum { LONGEST_PREFIX = 256 };
    char bytes[PAGE + LONGEST_PREFIX + 1];
    core_expect(&process->core, start, size);
    for (uint64_t at = start & -(uint64_t)PAGE; at < start + size; at += PAGE) {
        size_t got = memory_read_some(process, at, bytes, sizeof bytes - 1);
        bytes[got] = '\0';
        for (const char *line = bytes; (line = memchr(line, 'F', MIN(got, PAGE) - (size_t)(line - bytes)));
             line++) {
            size_t prefix = fatal_line_prefix(line);
            if (prefix)
                return (struct found){at + (uint64_t)(line - bytes) + prefix, 0, at};
        }
    }
    return (struct found){0};
}

/* glog formats a fatal message in a static buffer. */
static struct found find_glog_message(struct process *process)
{
    struct module *glog = module_named(process, "libglog");
    if (glog)
        return fatal_line_among(process, glog->data_start,
                                MIN(glog->data_end - glog->data_start, LOG_DATA_REACH));
    uint64_t variable = module_variable(process, process->program, "_ZN6googleL13fatal_messageE");
    return variable ? fatal_line_among(process, variable, 1) : (struct found){0};
}

static void keep(struct crash *crash, struct found found, bool first_line_only)
{
    char text[LONGEST_MESSAGE];
    if (!found.text || !memory_text(crash->process, found.text, text, sizeof text))
        return;
    if (first_line_only)
        text[strcspn(text, "\n")] = '\0';
    if (*text_trim(text))
        crash->record->message = record_text(crash->record, text_trim(text));
}

/* In process 1 of a container, abort ends in a general protection fault. Without libc's code to show the
 * `hlt`, its message does. */
static bool may_have_halted(const struct crash *crash)
{
    return crash->signal.number == SIGSEGV && crash->signal.code == SI_KERNEL && !crash->has_instruction &&
           crash->process->core.pid == 1;
}

/* Newer releases of tcmalloc write their line and then trap. Only a line in the stack itself counts, because
 * the specimen of a trap does not keep what the stack points at. */
static void keep_line_before_trap(struct crash *crash)
{
    struct last_words words = last_words_on_stack(crash->process, crash_sp(crash));
    if (crash->signal.number && !words.line.size)
        keep(crash, (struct found){words.text}, true);
}

void crash_find_message(struct crash *crash)
{
    struct record *record = crash->record;
    bool aborted = record->features.aborted.value;
    if (aborted || may_have_halted(crash))
        keep(crash, find_abort_message(crash->process), false);
    if (!aborted && may_have_halted(crash) && record->message)
        record->features.aborted = known(true);
    if (aborted && !record->message)
        keep(crash, find_glog_message(crash->process), true);
    if (aborted && !record->message)
        sanitizer_read_report(crash);
    /* Whatever a thread that was killed from outside has on its stack is not about its death. */
    bool was_killed =
        record->features.sender == SENDER_OTHER_PROCESS || record->features.sender == SENDER_OUTSIDE;
    if (aborted && !record->message && !was_killed)
        keep(crash, (struct found){last_words_on_stack(crash->process, crash_sp(crash)).text}, true);
    if (!aborted && !was_killed && crash->has_instruction && crash->instruction.kind == INSTRUCTION_TRAP)
        keep_line_before_trap(crash);
}

void message_memory(struct process *process, uint64_t sp, range_list *memory)
{
    struct found found = find_abort_message(process);
    if (!found.text && !(found = find_glog_message(process)).text) {
        sanitizer_memory(process, sp, memory);
        struct last_words words = last_words_on_stack(process, sp);
        if (words.text) {
            *vector_add(memory) = words.pointer;
            *vector_add(memory) = words.line;
        }
        return;
    }
    *vector_add(memory) = (struct range){found.pointer, 8};
    *vector_add(memory) = (struct range){found.start, found.text + LONGEST_MESSAGE - found.start};
}
