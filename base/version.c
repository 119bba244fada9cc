#include "base/version.h"

#include "base/buffer.h"
#include "base/text.h"

#include <ctype.h>

enum { SHORTEST_HASH = 7, LONGEST_NUMBER = 99 };
/* In their order in a key. */
#define BEFORE_RELEASE "!"
#define END "#"
#define WORD "$"
#define REVISION "%"
#define NUMBER "&"

static size_t token_length(const char *text)
{
    return strspn(text, ASCII_LETTERS DECIMAL_DIGITS);
}

/* Where the first token that is a number begins, past a "v" or an "r" before it; or NULL. */
static const char *first_number(const char *name)
{
    for (const char *at = name; *at; at += MAX(token_length(at), 1UL)) {
        const char *start = at + (*at == 'v' || *at == 'r');
        size_t digits = strspn(start, DECIMAL_DIGITS), length = token_length(start);
        bool is_hash = length >= SHORTEST_HASH && strspn(start, HEX_DIGITS) == length && digits < length;
        if (digits && !is_hash)
            return start;
    }
    return NULL;
}

static const char *append_number(struct buffer *key, const char *at)
{
    at += strspn(at, "0");
    size_t digits = strspn(at, DECIMAL_DIGITS);
    buffer_printf(key, NUMBER "%02d%.*s", (int)MIN(digits, (size_t)LONGEST_NUMBER), (int)digits, at);
    return at + digits;
}

static const char *append_word(struct buffer *key, const char *at)
{
    static const char *const EARLY[] = {"alpha", "beta", "dev", "pre", "preview", "rc", "snapshot", NULL};
    size_t letters = strspn(at, ASCII_LETTERS);
    GUARD(free) char *word = must_format("%.*s", (int)letters, at);
    buffer_printf(key, "%s%s ", text_among(word, EARLY) ? BEFORE_RELEASE : WORD, word);
    return at + letters;
}

static const char *append_separator(struct buffer *key, const char *at)
{
    if (*at == '~')
        buffer_append_text(key, BEFORE_RELEASE);
    else if (strchr("-+", *at) && isdigit((unsigned char)at[1]))
        buffer_append_text(key, REVISION);
    return at + 1;
}

char *version_key(const char *name)
{
    GUARD(free) char *lower = text_lower(must_copy(name));
    const char *at = first_number(lower);
    if (!at)
        return NULL;
    GUARD(buffer_release) struct buffer key = {.limit = GIB};
    bool has_epoch = at[strspn(at, DECIMAL_DIGITS)] == ':';
    if (!has_epoch)
        append_number(&key, "0");
    while (*at) {
        if (isdigit((unsigned char)*at))
            at = append_number(&key, at);
        else if (strchr(ASCII_LETTERS, *at))
            at = append_word(&key, at);
        else
            at = append_separator(&key, at);
    }
    return must_format("%s" END, buffer_text(&key));
}
