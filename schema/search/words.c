#include "schema/search/words.h"

#include "analyzer/symbols/demangle.h"

#include <ctype.h>

enum { SHORTEST_BUILD_ID = 12, LONGEST_WORD = 512 };

/* A debugger prints a function with its parameters, and a record has none. */
static void cut_parameters(char *text)
{
    size_t at = strlen(text);
    for (int depth = 0; at > 1 && (depth || text[at - 1] == ')');) {
        at--;
        depth += (text[at] == ')') - (text[at] == '(');
        if (!depth)
            text[at] = '\0';
    }
}

text_list typed_words(struct arena *arena, const char *text)
{
    text_list words = {0};
    char *rest = utf8_copy(arena, text, LONGEST_SEARCH);
    cut_parameters(rest);
    for (const char *word; (word = strsep(&rest, " \t\r\n"));)
        if (*word)
            *vector_add(&words) = word;
    return words;
}

static bool is_of_a_name(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || (byte & 0x80);
}

static bool is_of_a_word(char byte)
{
    return is_of_a_name(byte) || (byte && strchr(":./~$-", byte));
}

bool has_trigram(const char *word)
{
    size_t characters = 0;
    for (; *word; word++)
        characters += (*word & 0xc0) != 0x80;
    return characters >= 3;
}

static void add_word(text_list *words, const char *word)
{
    size_t length = strlen(word);
    bool is_build_id = length >= SHORTEST_BUILD_ID && text_is_made_of(word, HEX_DIGITS);
    if (!has_trigram(word) || length > LONGEST_WORD || (isdigit((unsigned char)*word) && !is_build_id))
        return;
    if (words->count < MOST_PASTED_WORDS && !text_list_has(words, word))
        *vector_add(words) = word;
}

/* The colon that begins ":56" in "store.cc:56" or "store.cc:56:9"; or NULL. */
static char *line_number_in(char *word)
{
    char *colon = strchr(word, ':');
    return colon && isdigit((unsigned char)colon[1]) ? colon : NULL;
}

static void add_pasted(struct arena *arena, text_list *words, char *word)
{
    word = (char *)path_base_name(word);
    word += strspn(word, ":.-");
    for (size_t length = strlen(word); length && !is_of_a_name(word[length - 1]);)
        word[--length] = '\0';
    char *line = line_number_in(word);
    if (line) {
        /* Lines move from one release to the next, so the file counts by itself too. */
        line[1 + strspn(line + 1, DECIMAL_DIGITS)] = '\0';
        add_word(words, arena_copy_span(arena, word, (size_t)(line - word)));
    }
    bool is_mangled =
        strlen(word) <= LONGEST_WORD && (text_starts_with(word, "_Z") || text_starts_with(word, "_R"));
    const char *demangled = is_mangled ? demangle_function(arena, word) : NULL;
    add_word(words, demangled ? demangled : word);
}

text_list pasted_words(struct arena *arena, const char *text)
{
    text_list words = {0};
    const char *next = utf8_copy(arena, text, LONGEST_SEARCH);
    while (*next && words.count < MOST_PASTED_WORDS) {
        size_t length = 0;
        while (is_of_a_word(next[length]))
            length++;
        /* gdb prints each argument as name=value. */
        if (length && (next[length] != '=' || next[length + 1] == '='))
            add_pasted(arena, &words, arena_copy_span(arena, next, length));
        next += length ? length : 1;
    }
    return words;
}

bool text_has_word(const char *text, const char *word, bool whole)
{
    size_t length = strlen(word), digits = 0;
    while (digits < length && isdigit((unsigned char)word[length - digits - 1]))
        digits++;
    bool ends_in_a_line = digits && digits < length && word[length - digits - 1] == ':';
    for (const char *at = text; length && (at = strcasestr(at, word)); at++) {
        bool is_cut = (at > text && is_of_a_name(at[-1])) || is_of_a_name(at[length]);
        if (!(whole && is_cut) && !(ends_in_a_line && isdigit((unsigned char)at[length])))
            return true;
    }
    return false;
}
