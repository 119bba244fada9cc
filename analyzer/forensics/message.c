/* The text that a program left behind as it gave up. */
#include "analyzer/forensics/crash.h"

#include "base/text.h"

#include <ctype.h>
#include <signal.h>

enum { LONGEST_MESSAGE = 1024, LIBC_DATA_REACH = 16384, LOG_DATA_REACH = 256 * 1024, REPORT_REACH = 65536 };

/* Where a message is, and the word that points to it, if one does. */
struct found {
    uint64_t text, pointer;
};

static struct module *module_named(const struct process *process, const char *prefix)
{
    FOR_EACH (module, &process->modules)
        if (text_starts_with(module->name, prefix))
            return module;
    return NULL;
}

/* glibc maps pages for the message, and puts their size in front of it. */
static bool is_abort_message(struct process *process, uint64_t address)
{
    struct {
        uint32_t size;
        char text[4];
    } head;
    if (!address || address % PAGE || module_at(process, address) || !memory_allows(process, address, PF_W) ||
        !memory_read(process, address, &head, sizeof head) || !head.size || head.size % PAGE ||
        head.size > MIB)
        return false;
    for (size_t i = 0; i < sizeof head.text; i++)
        if (!isprint((unsigned char)head.text[i]))
            return false;
    return true;
}

static struct found abort_message_among(struct process *process, uint64_t start, size_t size)
{
    core_expect(&process->core, start, size);
    for (uint64_t word, slot = start; slot - start < size; slot += 8)
        if (core_read(&process->core, slot, &word, sizeof word) == PRESENT && is_abort_message(process, word))
            return (struct found){word + sizeof(uint32_t), slot};
    return (struct found){0};
}

/* __abort_msg; where there is no symbol for it, the word near the start of libc's .bss that points at such
 * pages. */
static struct found find_abort_message(struct process *process)
{
    struct module *libc = module_named(process, "libc.so");
    if (!libc && !(libc = module_named(process, "libc-2.")) && !(libc = process->program))
        return (struct found){0};
    uint64_t variable = module_variable(process, libc, "__abort_msg");
    if (variable)
        return abort_message_among(process, variable, 8);
    uint64_t bss = MAX(libc->bss_start, libc->data_start) & -(uint64_t)8;
    return abort_message_among(process, bss,
                               libc->data_end > bss ? MIN(libc->data_end - bss, LIBC_DATA_REACH) : 0);
}

/* "F20260301 10:00:00.000000  4711 file.cc:12] text", with or without the year. Gives the offset of the text.
 */
static size_t match_fatal_line(const char *line)
{
    int date = 0, length = 0;
    if (line[0] != 'F' || !isdigit((unsigned char)line[1]))
        return 0;
    sscanf(line, "F%*8[0-9]%n %*2[0-9]:%*2[0-9]:%*2[0-9].%*9[0-9] %*[0-9a-fx] %*[^] \n]]%n", &date, &length);
    return (date == 5 || date == 9) && length && line[length] == ' ' ? (size_t)length + 1 : 0;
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
            size_t prefix = match_fatal_line(line);
            if (prefix)
                return (struct found){at + (uint64_t)(line - bytes) + prefix};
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

/* AddressSanitizer keeps its report for debuggers; the summary is its last word. */
static struct found find_sanitizer_summary(struct process *process)
{
    static const char SUMMARY[] = "SUMMARY: ", BUFFER[] = "_ZN6__asanL20error_message_bufferE";
    struct module *runtime = module_named(process, "libasan.so");
    if (!runtime && !(runtime = module_named(process, "libclang_rt.asan")))
        runtime = process->program;
    uint64_t variable = module_variable(process, runtime, BUFFER), report;
    if (!variable || !memory_word(process, variable, &report) || !report)
        return (struct found){0};
    GUARD(free) char *text = must_allocate(REPORT_REACH + 1, 1);
    core_expect(&process->core, report, REPORT_REACH);
    memory_read_some(process, report, text, REPORT_REACH);
    const char *summary = strstr(text, SUMMARY);
    return (struct found){summary ? report + (uint64_t)(summary - text) + strlen(SUMMARY) : 0, variable};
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
        keep(crash, find_sanitizer_summary(crash->process), true);
}

void message_memory(struct process *process, range_list *memory)
{
    struct found found = find_abort_message(process);
    if (found.text) {
        *vector_add(memory) = (struct range){found.pointer, 8};
        *vector_add(memory) =
            (struct range){found.text - sizeof(uint32_t), LONGEST_MESSAGE + sizeof(uint32_t)};
    } else if ((found = find_glog_message(process)).text) {
        uint64_t page = (found.text - 256) & -(uint64_t)PAGE;
        *vector_add(memory) = (struct range){page, found.text + LONGEST_MESSAGE - page};
    }
}
