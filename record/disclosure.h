/* How much of the crashed process's data a reader sees. Every output that is made to be passed on writes its
 * records through record_disclosed, and so needs no care of its own. */
#pragma once

#include "record/record.h"

enum disclosure {
    /* A register or a word of memory shows only if it is evidence: zero, a small number, an address in the
     * process, a known poison, or the bad address unless that is text. */
    DISCLOSE_EVIDENCE,
    DISCLOSE_ALL,      /* for whoever could read the core */
    DISCLOSE_REDACTED, /* no message, no register, no word of memory but zero, and no address past 0xffff */
};

/* The record as such a reader may see it. The copy lives in `arena`, and shares the rest of the original's
 * memory. A new field that can hold the process's data must be dealt with here. */
const struct record *record_disclosed(struct arena *arena, const struct record *record,
                                      enum disclosure disclosure);

/* The same for parts that come without their record: a bad address, and text that may quote one. */
enum hidden address_hidden(uint64_t address, enum disclosure disclosure);
const char *text_disclosed(struct arena *arena, const char *text, enum disclosure disclosure);

/* "0x18", or what it says in place of a hidden word; NULL if the word is unknown. */
const char *word_text(struct arena *arena, struct maybe word);
