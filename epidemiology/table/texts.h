/* A copy of one column of a table, to search at the speed of memory. Rows are only ever added to it. */
#pragma once

#include "base/buffer.h"
#include "schema/query.h"

/* A zeroed one is empty. */
struct texts {
    struct buffer bytes;     /* each text, and a NUL after it */
    VECTOR(uint32_t) starts; /* by the row's number; one that has no row is empty */
    VECTOR(uint64_t) words;  /* likewise, after texts_mark_words: the marks of all its words */
};

/* The query takes the highest number that is here already, and gives the later numbers, in order, with their
 * texts. It is finished. */
MUST_CHECK bool texts_update(struct texts *texts, struct query query, struct error *error);
void texts_release(struct texts *texts);

/* Two bits that stand for the word up to the next space. A text whose `words` lack either does not have it.
 */
uint64_t word_mark(const char *word);
/* Brings `words` up to date. */
void texts_mark_words(struct texts *texts);

/* "" if there is none. */
const char *text_numbered(const struct texts *texts, size_t number);
