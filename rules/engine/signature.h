/* The functions that say where a crash happened, and the signature that they make. */
#pragma once

#include "rules/engine/frame_lists.h"

/* Rises whenever the same record could get another signature, so that stored crashes are classified again. */
enum { SIGNATURE_VERSION = 2 };
enum { LONGEST_FUNCTION = 1024, MOST_SITE_FUNCTIONS = 2 * MOST_SIGNATURE_FUNCTIONS };

/* All text here is in the record's arena. */
struct site {
    const char *functions[MOST_SITE_FUNCTIONS]; /* the user's, innermost first; the first is the symbol */
    size_t count;
    const char *module;           /* of the first, or NULL */
    const char *library_function; /* the innermost, if the crash was inside a third-party shared library */
    const char *condition;        /* of the assertion that failed, or NULL */
};

/* Gives each frame of any stack its role. */
void frames_judge(struct frame_lists *lists, frame_list *frames);
/* What a signature calls a frame: its source name, or else "module+0xoffset". */
const char *frame_name(struct arena *arena, const struct frame *frame);

/* The number of functions in a signature under these lists. */
size_t signature_functions(const struct frame_lists *lists);
/* Judges the record's frames, takes up to `most` functions from them, and marks the frames that gave those.
 * Once the record has the label of a hang, they come from the threads that cause it.
 */
struct site site_of(struct record *record, struct frame_lists *lists, size_t most);
/* The record must have its label. */
const char *signature_of(struct record *record, const struct site *site);
