#include "analyzer/forensics/last_words/on_stack.h"

#include "base/text.h"

#include <ctype.h>

enum {
    BUFFER_REACH = 8192,  /* of the stack, for a line in a buffer there */
    POINTER_REACH = 1024, /* of the stack, for a pointer to one */
    OBJECT_WORDS = 12,    /* of an object that the stack points at, for the same */
    LONGEST_LINE = 1024,
    LINE_HEAD = 192,
};

size_t fatal_line_prefix(const char *line)
{
    int date = 0, length = 0;
    if (line[0] != 'F' || !isdigit((unsigned char)line[1]))
        return 0;
    sscanf(line, "F%*8[0-9]%n %*2[0-9]:%*2[0-9]:%*10[0-9].%*9[0-9] %*[0-9a-fx] %*[^] \n]]%n", &date, &length);
    return (date == 5 || date == 9) && length && line[length] == ' ' ? (size_t)length + 1 : 0;
}

/* Where the text of a fatal line starts, or NULL for any other string. */
static const char *fatal_text(const char *line)
{
    int raw = 0, allocator = 0;
    size_t prefix = fatal_line_prefix(line);
    if (prefix)
        return line + prefix;
    if (text_starts_with(line, "Check failed: ") || text_starts_with(line, "<jemalloc>: "))
        return line;
    if (*line == '[')
        sscanf(line, "[%*[^] \n] : %*[0-9]] RAW:%n", &raw); /* Abseil's raw log */
    if (text_starts_with(line, "src/") || text_starts_with(line, "tcmalloc/"))
        sscanf(line, "%*[^: \n]:%*[0-9]]%n", &allocator); /* tcmalloc */
    if (raw || allocator)
        return line + (raw ? raw - (int)strlen("RAW:") : allocator);
    return NULL;
}

static struct last_words in_buffer(const char *stack, size_t size, uint64_t sp)
{
    for (size_t at = 0; at < size; at += 8) {
        const char *text = fatal_text(stack + at);
        if (text)
            return (struct last_words){sp + (uint64_t)(text - stack)};
    }
    return (struct last_words){0};
}

/* Constants are left out: they are formats, and say nothing of what was written. */
static bool is_data(struct process *process, uint64_t address)
{
    return address >= PAGE && memory_allows(process, address, PF_W);
}

static size_t read_data(struct process *process, uint64_t address, void *out, size_t size)
{
    return is_data(process, address) ? memory_read_some(process, address, out, size) : 0;
}

static struct last_words line_at(struct process *process, uint64_t start, size_t offset)
{
    char line[LONGEST_LINE] = {0};
    memory_read_some(process, start + offset, line, sizeof line - 1);
    return (struct last_words){start + offset, .line = {start, offset + strlen(line) + 1}};
}

static struct last_words at_pointer(struct process *process, uint64_t pointer)
{
    static const char PANIC[] = "PANIC:  "; /* PostgreSQL's, after a prefix that its user chooses */
    char head[LINE_HEAD + 1] = {0};
    read_data(process, pointer, head, LINE_HEAD);
    const char *text = fatal_text(head), *panic = strstr(head, PANIC);
    if (!text && panic)
        text = panic + strlen(PANIC);
    return text ? line_at(process, pointer, (size_t)(text - head)) : (struct last_words){0};
}

static struct last_words through_object(struct process *process, uint64_t object)
{
    uint64_t members[OBJECT_WORDS];
    size_t count = object % 8 ? 0 : read_data(process, object, members, sizeof members) / 8;
    for (size_t i = 0; i < count; i++) {
        struct last_words words = at_pointer(process, members[i]);
        words.pointer = (struct range){object, (i + 1) * 8};
        if (words.text)
            return words;
    }
    return (struct last_words){0};
}

/* Folly's fatal line has no mark of its own. Its LogMessage holds the level FATAL, the thread's id and, a
 * little further on, the text as a std::string. */
static struct last_words in_folly_message(struct process *process, const uint64_t *words, size_t count)
{
    enum { DFATAL = 0x7ffffffe, FATAL = 0x7fffffff, MESSAGE_WORDS = 24 };
    uint32_t level = (uint32_t)words[0];
    if (count < 2 || (level != FATAL && level != DFATAL) ||
        words[1] != (uint64_t)process->core.threads.items[0].tid)
        return (struct last_words){0};
    for (size_t i = 2; i + 1 < MIN(count, MESSAGE_WORDS); i++) {
        struct last_words found =
            is_data(process, words[i]) ? line_at(process, words[i], 0) : (struct last_words){0};
        if (words[i + 1] && found.line.size == MIN(words[i + 1] + 1, LONGEST_LINE))
            return found;
    }
    return (struct last_words){0};
}

struct last_words last_words_on_stack(struct process *process, uint64_t sp)
{
    uint64_t stack[BUFFER_REACH / 8 + 1] = {0};
    sp &= -(uint64_t)8;
    struct region own = memory_stack(process, sp);
    size_t size = memory_read_some(process, sp, stack, MIN(BUFFER_REACH, own.end - MIN(sp, own.end)));
    size_t count = MIN(size, POINTER_REACH) / 8;
    struct last_words words = in_buffer((const char *)stack, size, sp);
    for (size_t i = 0; i < count && !words.text; i++)
        words = in_folly_message(process, stack + i, size / 8 - i);
    for (size_t i = 0; i < count && !words.text; i++)
        if (!region_has(own, stack[i]))
            words = at_pointer(process, stack[i]);
    for (size_t i = 0; i < count && !words.text; i++)
        if (!region_has(own, stack[i]) && !module_at(process, stack[i]))
            words = through_object(process, stack[i]);
    return words;
}

uint64_t formatted_on_stack(struct process *process, uint64_t sp, const char *format)
{
    enum { SHORTEST_START = 6 };
    char stack[BUFFER_REACH];
    size_t length = strcspn(format, "%");
    if (!format[length] || length < SHORTEST_START)
        return 0;
    struct region own = memory_stack(process, sp);
    size_t size = memory_read_some(process, sp, stack, MIN(sizeof stack, own.end - MIN(sp, own.end)));
    const char *found = memmem(stack, size, format, length);
    return found ? sp + (uint64_t)(found - stack) : 0;
}
