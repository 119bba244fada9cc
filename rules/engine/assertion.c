#include "rules/engine/assertion.h"

#include "base/text.h"

#include <ctype.h>

/* What stands before and after the condition. Where nothing closes it, the program's own text may follow. */
static const struct {
    const char *opening, *closing;
} FORMS[] = {
    {"Assertion `", "' failed"},  /* glibc, node */
    {"Assertion '", "' failed"},  /* libstdc++, systemd, and checks that the analyzer reads from their call */
    {"Check failed: ", NULL},     /* glog, Abseil, Folly, V8 */
    {"RAW: Check ", " failed"},   /* Abseil's raw checks */
    {"Assertion failed: ", NULL}, /* musl */
    {"assertion failed: ", NULL}, /* Rust, GLib */
    {"assertion failed (", "): "},  /* GLib's comparisons */
    {"assertion `", "` failed"},    /* Rust's comparisons */
    {": assertion ", " failed"},    /* libc++ */
    {"Failed assertion: \"", "\""}, /* jemalloc */
};

static bool is_word(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character & 0x80;
}

/* From a quotation mark to the one that closes it, or to the last character. */
static const char *closing_quote(const char *at)
{
    char quote = *at;
    while (at[1] && at[1] != quote)
        at += at[1] == '\\' && at[2] ? 2 : 1;
    return at[1] ? at + 1 : at;
}

/* Whether a word is an operator between two operands, which sources write with a space on both sides. */
static bool is_binary_operator(const char *word, bool in_conditional)
{
    size_t length = strspn(word, in_conditional ? "=!<>&|+-*/%^?:" : "=!<>&|+-*/%^?");
    return length && length <= 3 && word[length] == ' ';
}

/* Two operands in a row are the end of the expression and the start of a remark. */
static bool continues_at(const char *start, const char *space, bool in_conditional)
{
    const char *before = memrchr(start, ' ', (size_t)(space - start));
    return is_binary_operator(before ? before + 1 : start, in_conditional) ||
           is_binary_operator(space + 1, in_conditional);
}

static const char *expression_end(const char *start)
{
    bool in_conditional = false;
    const char *at = start;
    for (int depth = 0; *at && *at != '\n'; at++) {
        if (*at == '"' || (*at == '\'' && (at == start || !is_word(at[-1]))))
            at = closing_quote(at);
        else if (strchr("([{", *at))
            depth++;
        else if (strchr(")]}", *at) && depth)
            depth--;
        else if (*at == '?')
            in_conditional = true;
        else if (*at == ' ' && !depth && !continues_at(start, at, in_conditional))
            break;
    }
    while (at > start && strchr(".:,;", at[-1]))
        at--;
    return at;
}

struct assertion assertion_in(struct arena *arena, const char *message)
{
    const char *first = NULL, *start = NULL, *end = NULL, *closing = "";
    for (size_t i = 0; message && i < COUNT_OF(FORMS); i++) {
        const char *opening = strstr(message, FORMS[i].opening);
        if (!opening || (first && opening >= first))
            continue;
        const char *condition = opening + strlen(FORMS[i].opening);
        const char *past = FORMS[i].closing ? strstr(condition, FORMS[i].closing) : expression_end(condition);
        if (past && past > condition) {
            first = opening;
            start = condition;
            end = past;
            closing = FORMS[i].closing ?: "";
        }
    }
    if (!first)
        return (struct assertion){0};
    return (struct assertion){utf8_copy(arena, start, MIN((size_t)(end - start), LONGEST_CONDITION)),
                              (size_t)(end - message) + strlen(closing)};
}

bool assertion_is_unconditional(const struct assertion *assertion)
{
    const char *condition = assertion->condition;
    return text_equal(condition, "0") || text_equal(condition, "false") ||
           text_starts_with(condition, "!\"") || text_starts_with(condition, "0 && ") ||
           text_starts_with(condition, "false && ");
}
