#include "epidemiology/profile/samples.h"

#include "analyzer/symbols/demangle.h"
#include "base/system/file.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <unistd.h>

#define MOST_LINE_BYTES MIB

struct profile_reader {
    sample_visitor *visit;
    void *context;
    struct profile_sample sample; /* being read, if it has a stack */
};

static void reader_release_guard(struct profile_reader *reader)
{
    record_free(reader->sample.stack);
}

static bool end_sample(struct profile_reader *reader, struct error *error)
{
    bool done = !reader->sample.stack || reader->visit(&reader->sample, reader->context, error);
    record_free(reader->sample.stack);
    reader->sample = (struct profile_sample){0};
    return done;
}

static void begin_sample(struct profile_reader *reader, const char *command, double weight)
{
    struct record *stack = record_new();
    reader->sample = (struct profile_sample){stack, record_text(stack, command), .weight = weight};
}

/* The bracket that opens the one that ends `text`, or NULL. */
static char *last_group(char *text)
{
    int depth = 0;
    for (size_t at = strlen(text); text_ends_with(text, ")") && at--;)
        if (!(depth += (text[at] == ')') - (text[at] == '(')))
            return text + at;
    return NULL;
}

/* From "ns::f(int) const+0x1f" to "ns::f". */
static const char *function_name(struct record *stack, char *text)
{
    char *cut = strstr(text, "+0x");
    if (cut || (cut = strstr(text, " [clone ")) || (cut = strstr(text, "_[")))
        *cut = '\0';
    if (text_ends_with(text, ") const"))
        text[strlen(text) - strlen(" const")] = '\0';
    if ((cut = last_group(text)) && cut > text && !text_ends_with(text, "operator()"))
        *cut = '\0';
    return *text && *text != '[' ? demangle_function(&stack->arena, text) : NULL;
}

static void add_frame(struct profile_sample *sample, char *function, const char *module)
{
    if (sample->stack->frames.count < MOST_SAMPLE_FRAMES)
        *vector_add(&sample->stack->frames) =
            (struct frame){record_text(sample->stack, module), function_name(sample->stack, function),
                           .trust = TRUST_CFI, .offset = known(0)};
}

/* "55e892c255b3 f+0x180 (/usr/bin/server)"; the address and the file may be missing. */
static void read_perf_frame(struct profile_sample *sample, char *text)
{
    size_t digits = strspn(text, HEX_DIGITS);
    bool first = !sample->stack->frames.count, kernel = digits == 16 && text_starts_with(text, "ffff");
    if (text[digits] == ' ')
        text += digits + 1;
    char *file = last_group(text);
    if (file && file > text && file[-1] == ' ') {
        file[strlen(file) - 1] = file[-1] = '\0';
        file = path_without_deleted(file + 1);
    } else {
        file = NULL;
    }
    const char *module = file ? path_base_name(file) : NULL;
    sample->in_kernel = sample->in_kernel || (first && (kernel || text_starts_with(file, "[kernel")));
    if (!sample->program && !kernel && text_starts_with(file, "/") && !strstr(module, ".so") &&
        !text_ends_with(module, ".map"))
        sample->program = record_text(sample->stack, module);
    add_frame(sample, text, module);
}

/* Of a word such as "31349", "31349/31350" or "-1/-1". */
static bool is_process_id(const char *word)
{
    size_t length = strspn(word, DECIMAL_DIGITS "/-");
    return length && (word[length] == ' ' || !word[length]);
}

static char *next_word(char *text)
{
    text += strcspn(text, " ");
    return text + strspn(text, " ");
}

/* "my thread 31349 [001] 3973.49: 250000 cycles:ppp: 55e892c255b3 f+0x180 (/usr/bin/server)". Only the
 * thread, its id and one word with a colon are always there. */
static bool read_perf_header(struct profile_reader *reader, char *text)
{
    char *word = next_word(text), *id = NULL, *rest = NULL;
    double period = 1;
    for (char *previous = NULL; *word; previous = word, word = next_word(word)) {
        if (word[strcspn(word, " ") - 1] == ':' && id) {
            if (previous && previous != id && previous[strspn(previous, DECIMAL_DIGITS)] == ' ' &&
                !isdigit((unsigned char)*word))
                period = strtod(previous, NULL);
            rest = next_word(word);
            if (!isdigit((unsigned char)*word))
                break;
        } else if (!rest && is_process_id(word)) {
            id = word;
        }
    }
    if (!rest)
        return false;
    *id = '\0';
    begin_sample(reader, text_trim(text), period);
    if (*rest && strchr(rest, ' ') && rest[strspn(rest, HEX_DIGITS)] == ' ')
        read_perf_frame(&reader->sample, rest);
    return true;
}

/* "server;main;serve;parse 12" */
static bool read_folded(struct profile_reader *reader, char *text)
{
    char *space = strrchr(text, ' '), *end = NULL;
    double weight = space ? strtod(space + 1, &end) : NAN;
    if (!space || *end || !isfinite(weight) || weight < 0)
        return false;
    *space = '\0';
    GUARD(free) char *command = must_format("%.*s", (int)strcspn(text, ";"), text);
    begin_sample(reader, command, weight);
    reader->sample.in_kernel = text_ends_with(text, "_[k]");
    for (char *joint; (joint = strrchr(text, ';')); *joint = '\0')
        add_frame(&reader->sample, joint + 1, NULL);
    add_frame(&reader->sample, text, NULL);
    return true;
}

static bool read_line(struct profile_reader *reader, char *line, struct error *error)
{
    bool in_chain = *line == '\t' && reader->sample.stack;
    char *text = text_trim(line);
    if (in_chain && *text) {
        read_perf_frame(&reader->sample, text);
        return true;
    }
    if (!end_sample(reader, error))
        return false;
    return !*text || *text == '#' || read_folded(reader, text) || read_perf_header(reader, text) ||
           failure(error, "neither a line of 'perf script' nor a folded stack with its count");
}

bool read_samples(const char *path, sample_visitor *visit, void *context, struct error *error)
{
    GUARD(fclose) FILE *file = strcmp(path, "-") ? fopen(path, "re") : fdopen(dup(STDIN_FILENO), "r");
    GUARD(reader_release) struct profile_reader reader = {visit, context};
    GUARD(free) char *line = must_allocate(MOST_LINE_BYTES + 1, 1);
    path = input_name(path);
    if (!file)
        return failure_errno(error, "%s", path);
    for (size_t number = 1; fgets(line, MOST_LINE_BYTES + 1, file); number++) {
        if (number == 1 && text_starts_with(line, "PERFILE"))
            return failure(error, "%s is perf's own format; import what 'perf script' prints for it", path);
        if (strlen(line) == MOST_LINE_BYTES)
            return failure(error, "%s:%zu: a line of more than 1 MiB", path, number);
        if (!read_line(&reader, line + (text_skip_bom(line) - line), error))
            return failure_within(error, "%s:%zu", path, number);
    }
    return ferror(file) ? failure_errno(error, "%s", path) : end_sample(&reader, error);
}
