/* Small things about strings. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

/* Two NULLs are equal. */
static inline bool text_equal(const char *a, const char *b)
{
    return a && b ? !strcmp(a, b) : a == b;
}

/* Both are false for a NULL text. */
static inline bool text_starts_with(const char *text, const char *prefix)
{
    return text && !strncmp(text, prefix, strlen(prefix));
}
bool text_ends_with(const char *text, const char *suffix);

/* Whether `text` equals one of a NULL-terminated list. */
bool text_among(const char *text, const char *const *list);
bool text_list_has(const text_list *list, const char *text);

#define DECIMAL_DIGITS "0123456789"
#define HEX_DIGITS "0123456789abcdef"
#define ASCII_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
/* Whether `text` has one character or more, and all are among `allowed`. False for NULL. */
static inline bool text_is_made_of(const char *text, const char *allowed)
{
    return text && *text && !text[strspn(text, allowed)];
}

/* Lowers ASCII letters in place. Returns `text`. */
char *text_lower(char *text);
/* Cuts white space from both ends, in place. */
char *text_trim(char *text);
/* Past a UTF-8 byte order mark, if there is one. */
const char *text_skip_bom(const char *text);
/* With `value` in place of each `name`, which `value` must not hold. */
const char *text_replaced(struct arena *arena, const char *text, const char *name, const char *value);
/* What follows the last slash. */
const char *path_base_name(const char *path);
/* Cuts, in place, the " (deleted)" that the kernel adds to the path of an unlinked file. Returns `path`. */
char *path_without_deleted(char *path);

/* The whole of `text` as a decimal integer. */
bool text_to_integer(const char *text, int64_t *value);
/* The whole of `text` as "0x" and up to 16 hex digits. */
bool text_to_address(const char *text, uint64_t *value);

enum { ADDRESS_TEXT_SIZE = 19 };
/* "0x18": lower case, no padding. Returns `out`. */
char *address_to_text(uint64_t value, char out[ADDRESS_TEXT_SIZE]);
/* Two lower-case digits a byte, then a NUL. Returns `out`. */
char *hex_encode(const void *bytes, size_t size, char *out);

/* The length of the well-formed UTF-8 character at `text`; or 0, and U+FFFD. */
size_t utf8_character(const char *text, size_t left, uint32_t *code_point);
/* The first byte that is not UTF-8, or NULL. */
const char *utf8_fault(const char *text, size_t size);
/* A copy of at most `length` bytes, up to a NUL, with '?' for each byte that is not UTF-8. */
char *utf8_copy(struct arena *arena, const char *text, size_t length);

/* "" for one, else "s". */
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
