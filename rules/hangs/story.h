/* A hang in words, for the terminal, the pages and CI's reports. The record's frames must have been judged.
 */
#pragma once

#include "base/buffer.h"
#include "rules/hangs/hang.h"

/* Who waits for whom, in a sentence or two; NULL if the crash is no hang. */
const char *hang_story(struct arena *arena, const struct record *record);

/* "thread 12 (worker)", or "3 threads (12, 13, 14)". */
const char *threads_name(struct arena *arena, const struct thread_group *group);
/* "waits for queue_lock, which thread 14 holds", "are running". */
const char *threads_activity(struct arena *arena, const struct record *record,
                             const struct thread_group *group);
/* What they wait for: "queue_lock", "the mutex at 0x5f10", "thread 14 to end". */
const char *threads_goal(struct arena *arena, const struct thread_group *group);

/* Appends each group with up to `most` lines of its stack, safe for a terminal. With `fold`, library frames
 * are folded, and an idle group takes one line. */
void threads_append_text(struct buffer *out, const struct record *record, size_t most, bool fold);
