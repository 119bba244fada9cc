/* Which threads are the cause of a hang. The thread that took a watchdog's signal is seldom one of them. */
#pragma once

#include "record/record.h"

enum { MOST_HANG_THREADS = 64 };

struct hang {
    bool is_cycle; /* each waits for the next, and the last for the first */
    struct thread_group *groups[MOST_HANG_THREADS];
    size_t count; /* 0 if the crash is no hang, or no thread stands out */
};

/* It goes by the record's label, and by the roles of its threads' frames. */
struct hang hang_of(const struct record *record);
/* The frame that says what a thread was doing: the user's innermost, but no wrapper of a lock. NULL if none
 * has a name. */
struct frame *hang_frame(const struct thread_group *group);

/* The groups in the order in which to show them: the causes, those that are stuck, and last the idle ones. */
const struct thread_group **hang_order(struct arena *arena, const struct record *record);
/* The group of a thread that others wait for, which it has to itself; or NULL. */
struct thread_group *hang_group_of(const struct record *record, struct maybe tid);
