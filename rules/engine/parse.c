#include "rules/engine/parse.h"

#include "base/buffer.h"
#include "base/text.h"

#include <ctype.h>

enum rule_key { PRIORITY, WHEN, SUMMARY, EXPLANATION, ADVICE, SIGNATURE, SEE_ALSO, KEY_COUNT };
static const char *const KEYS[KEY_COUNT] = {"priority", "when",      "summary", "explanation",
                                            "advice",   "signature", "see-also"};
enum { LONGEST_NAME = 64, DEFAULT_TAG_PRIORITY = 100 };

struct parser {
    struct buffer values[KEY_COUNT];
    size_t lines[KEY_COUNT]; /* where each key stands; 0 if nowhere */
    size_t line;
    enum rule_key current; /* KEY_COUNT before the first */
    bool after_blank;
};

static void parser_release_guard(struct parser *parser)
{
    for (enum rule_key key = 0; key < KEY_COUNT; key++)
        buffer_release(&parser->values[key]);
}

/* SQL keeps its lines, which end its comments. In prose, only a blank line starts a new one. */
static void add_to_value(struct parser *parser, const char *text)
{
    struct buffer *value = &parser->values[parser->current];
    bool prose = parser->current == EXPLANATION || parser->current == ADVICE;
    if (value->size)
        buffer_append_text(value, parser->current == WHEN || (prose && parser->after_blank) ? "\n" : " ");
    buffer_append_text(value, text);
    parser->after_blank = false;
}

static bool start_key(struct parser *parser, char *line, struct error *error)
{
    char *name = strsep(&line, ":");
    if (!line)
        return failure(error, "expected 'key: value'; indent a line that continues the one above");
    name = text_trim(name);
    for (char *underscore = name; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
    enum rule_key key = 0;
    while (key < KEY_COUNT && strcasecmp(name, KEYS[key]))
        key++;
    if (key == KEY_COUNT)
        return failure(error,
                       "unknown key '%.64s'; the keys are priority, when, summary, explanation, advice, "
                       "signature and see-also",
                       name);
    if (parser->lines[key])
        return failure(error, "'%s' was already given on line %zu", KEYS[key], parser->lines[key]);
    parser->current = key;
    parser->lines[key] = parser->line;
    parser->values[key].limit = 2 * MOST_RULE_FILE_BYTES;
    add_to_value(parser, text_trim(line));
    return true;
}

static bool read_line(struct parser *parser, char *line, struct error *error)
{
    bool indented = isspace((unsigned char)*line);
    if (*line == '#')
        return true;
    line = text_trim(line);
    if (!*line)
        parser->after_blank = true;
    else if (!indented)
        return start_key(parser, line, error);
    else if (parser->current == KEY_COUNT)
        return failure(error, "an indented line continues a value, but no key comes before it");
    else
        add_to_value(parser, line);
    return true;
}

static bool read_name(const struct rule_file *file, struct arena *arena, struct rule *rule,
                      struct error *error)
{
    const char *name = path_base_name(file->path);
    size_t length = strlen(name) - strlen(".rule");
    rule->name = arena_copy_span(arena, name, length);
    rule->is_tag = text_starts_with(file->path, "tags/");
    for (size_t i = 0; i < length; i++)
        if (i == LONGEST_NAME || (!isalnum((unsigned char)name[i]) && !strchr("-_.", name[i])))
            return failure(error, "a rule's name is up to %d letters, digits, '-', '_' and '.'",
                           LONGEST_NAME);
    return true;
}

static const char *value_or(const struct parser *parser, enum rule_key key, struct arena *arena,
                            const char *fallback)
{
    return parser->values[key].size ? arena_copy(arena, parser->values[key].data) : fallback;
}

/* On failure, parser->line is where the fault is. */
static bool read_values(struct parser *parser, struct arena *arena, struct rule *rule, struct error *error)
{
    rule->when = value_or(parser, WHEN, arena, NULL);
    rule->summary = value_or(parser, SUMMARY, arena, rule->name);
    rule->explanation = value_or(parser, EXPLANATION, arena, "");
    rule->advice = value_or(parser, ADVICE, arena, "");
    rule->signature = value_or(parser, SIGNATURE, arena, NULL);
    rule->see_also = value_or(parser, SEE_ALSO, arena, NULL);
    rule->priority = DEFAULT_TAG_PRIORITY;

    parser->line = parser->lines[WHEN];
    if (!rule->when)
        return failure(error, "a rule needs 'when: CONDITION'");
    parser->line = parser->lines[SIGNATURE];
    if (parser->values[SIGNATURE].size > RECORD_MOST_TEXT)
        return failure(error, "the signature is longer than the limit of %d bytes", RECORD_MOST_TEXT);
    parser->line = parser->lines[PRIORITY];
    if (!parser->line)
        return rule->is_tag ||
               failure(error, "a label needs 'priority: NUMBER'; the lowest that matches wins");
    const char *priority = buffer_text(&parser->values[PRIORITY]);
    return text_to_integer(priority, &rule->priority) ||
           failure(error, "the priority must be a whole number, not '%.64s'", priority);
}

bool rule_parse(const struct rule_file *file, struct arena *arena, struct parsed_rule *parsed,
                struct error *error)
{
    GUARD(parser_release) struct parser parser = {.current = KEY_COUNT};
    GUARD(free) char *text = must_copy(file->text);
    bool good = read_name(file, arena, &parsed->rule, error);
    for (char *rest = text; good && rest;) {
        parser.line++;
        good = read_line(&parser, strsep(&rest, "\n"), error);
    }
    if (!good || !read_values(&parser, arena, &parsed->rule, error))
        return failure_within(error, "%s:%zu", file->shown, MAX(parser.line, 1));
    parsed->shown = arena_copy(arena, file->shown);
    parsed->when_line = parser.lines[WHEN];
    parsed->see_also_line = parser.lines[SEE_ALSO];
    return true;
}
