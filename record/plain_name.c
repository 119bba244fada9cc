#include "record/plain_name.h"

#include "base/text.h"

#include <ctype.h>

enum { RUST_HASH_DIGITS = 16, SHORTEST_CRATE_HASH = 8 };

static bool is_word(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$' || character & 0x80;
}

/* The length of an operator's name that has angle brackets in it, or 0. */
static size_t operator_length(const char *start, const char *at)
{
    static const char *const LONGEST_FIRST[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
                                                "<=",  ">=",  "->",  "<",   ">"};
    if (*at != 'o' || !text_starts_with(at, "operator") || (at > start && is_word(at[-1])))
        return 0;
    size_t word = strlen("operator");
    word += at[word] == ' ';
    for (size_t i = 0; i < COUNT_OF(LONGEST_FIRST); i++)
        if (text_starts_with(at + word, LONGEST_FIRST[i])) {
            size_t length = word + strlen(LONGEST_FIRST[i]);
            /* Clang writes operator< with the argument int as "operator<<int>". */
            return length - (at[length - 1] == '<' && length > word + 1 && is_word(at[length]));
        }
    return 0;
}

/* From a '<' to just past its '>', or to the end. Inside parentheses they may be comparisons. */
static const char *skip_arguments(const char *start, const char *at)
{
    for (int angles = 0, parentheses = 0; *at; at++) {
        size_t length = operator_length(start, at);
        if (length)
            at += length - 1;
        else if (*at == '(' || *at == ')')
            parentheses += *at == '(' ? 1 : -1;
        else if (*at == '<' && !parentheses)
            angles++;
        else if (*at == '>' && !parentheses && at[-1] != '-' && !--angles)
            return at + 1;
    }
    return at;
}

/* Otherwise a '<' opens a part of the name itself: "<T as Trait>::f", "a::<impl T>::f", "f::<lambda()>". */
static bool opens_arguments(const char *start, const char *at)
{
    if (at == start || at[-1] == ' ' || at[-1] == '&' || (at[-1] == '<' && is_word(at[1]) && at == start + 1))
        return false;
    return at[-1] != ':' || !(text_starts_with(at, "<impl ") || text_starts_with(at, "<lambda") ||
                              text_starts_with(at, "<unnamed"));
}

/* Past something to drop that starts here, or `at` itself. */
static const char *skip_noise(const char *start, const char *at)
{
    size_t digits;
    if (*at == '<' && opens_arguments(start, at))
        return skip_arguments(start, at);
    if (text_starts_with(at, "::<") && opens_arguments(start, at + 2))
        return skip_arguments(start, at + 2);
    if (text_starts_with(at, "[abi:") && strchr(at, ']'))
        return strchr(at, ']') + 1;
    if (*at == '[' && (digits = strspn(at + 1, HEX_DIGITS)) >= SHORTEST_CRATE_HASH && at[digits + 1] == ']')
        return at + digits + 2;
    if (text_starts_with(at, "::h") && strspn(at + 3, HEX_DIGITS) == RUST_HASH_DIGITS &&
        !is_word(at[3 + RUST_HASH_DIGITS]))
        return at + 3 + RUST_HASH_DIGITS;
    return at;
}

const char *plain_name(struct arena *arena, const char *function)
{
    if (!strpbrk(function, "<[") && !strstr(function, "::h"))
        return function;
    char *plain = arena_allocate(arena, strlen(function) + 1, 1), *end = plain;
    for (const char *at = function, *past; *at;) {
        size_t length = operator_length(function, at);
        if (length) {
            end = mempcpy(end, at, length);
            at += length;
            at += text_starts_with(at, " <");
            if (*at == '<')
                at = skip_arguments(function, at);
        } else if ((past = skip_noise(function, at)) != at) {
            at = past;
        } else {
            *end++ = *at++;
        }
    }
    return *plain ? plain : function;
}

const char *name_within(struct arena *arena, const char *function, size_t most)
{
    return utf8_copy(arena, strlen(function) > most ? plain_name(arena, function) : function, most);
}
