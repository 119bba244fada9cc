/* What a user typed or pasted, as words to look for. The caller releases each list. */
#pragma once

#include "base/text.h"

enum { MOST_TYPED_WORDS = 8, MOST_PASTED_WORDS = 64, LONGEST_SEARCH = 64 * 1024 };

/* Those between white space, less the parameters that a debugger prints after a function. */
text_list typed_words(struct arena *arena, const char *text);
/* The distinct names, files and words of a log line or a backtrace, in their order, without its addresses and
 * numbers. A mangled name is demangled, and a path loses its folders. */
text_list pasted_words(struct arena *arena, const char *text);

/* Whether it has three characters or more. */
bool has_trigram(const char *word);
/* Whether a text has a word, in any letter case. With `whole`, it must not be part of a longer name. A line
 * number, as in "store.cc:56", is never the start of a longer one. */
bool text_has_word(const char *text, const char *word, bool whole);
