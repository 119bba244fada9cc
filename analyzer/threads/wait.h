/* What one thread waits for, and who holds that. It goes by the thread's system call and the lock's own
 * words, so it needs no symbols. */
#pragma once

#include "analyzer/process/memory.h"
#include "base/map.h"

struct wait {
    enum wait_kind kind;
    uint64_t lock;         /* its address, or 0 */
    const char *lock_name; /* NULL to look for one in the source */
    int32_t holder;        /* of the lock, or the thread that is being joined; 0 if unknown */
    bool timed;            /* it would have ended by itself */
};

static inline bool wait_is_for_lock(enum wait_kind kind)
{
    return kind == WAIT_MUTEX || kind == WAIT_RWLOCK || kind == WAIT_LOCK;
}

/* `threads` leads from each thread's tid, and from its thread pointer, to the thread. */
struct wait wait_of(struct process *process, const struct map *threads, const struct registers *registers);
/* Appends the memory that wait_of would read. */
void wait_memory(const struct process *process, const struct registers *registers, range_list *memory);
