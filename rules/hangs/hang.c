#include "rules/hangs/hang.h"

#include "base/text.h"
#include "record/plain_name.h"

#include <fnmatch.h>

struct thread_group *hang_group_of(const struct record *record, struct maybe tid)
{
    FOR_EACH (group, &record->threads)
        if (tid.known && group->tids.items[0] == tid.value)
            return group;
    return NULL;
}

static bool waits_for_lock(const struct thread_group *group)
{
    return group->waits_for == WAIT_MUTEX || group->waits_for == WAIT_RWLOCK || group->waits_for == WAIT_LOCK;
}

/* Every deadlock of a program with its own Mutex class would otherwise have one signature. */
static bool wraps_lock(const char *function)
{
    static const char *const WRAPPERS[] = {
        "*::lock",      "*::lock_shared", "*::lockslow",      "*::readerlock", "*::writerlock", "*::readlock",
        "*::writelock", "*::acquire",     "*::join",          "*mutex*_lock",  "*rdlock",       "*wrlock",
        "*thread_join", "*lock::*lock",   "*locker::*locker", "*guard::*guard"};
    GUARD(arena_release) struct arena arena = {0};
    const char *name = function ? plain_name(&arena, function) : "";
    for (size_t i = 0; i < COUNT_OF(WRAPPERS); i++)
        if (!fnmatch(WRAPPERS[i], name, FNM_CASEFOLD))
            return true;
    return false;
}

struct frame *hang_frame(const struct thread_group *group)
{
    struct frame *best = NULL;
    enum frame_role best_role = CODE_ALLOCATOR;
    FOR_EACH (frame, &group->frames) {
        bool is_wrapper = frame->role == CODE_OWN && group->waits_for && wraps_lock(frame->function);
        enum frame_role role = is_wrapper ? CODE_LIBRARY : frame->role;
        if (role < best_role && (frame->function || frame->module)) {
            best = frame;
            best_role = role;
        }
    }
    return best;
}

/* Of several cycles, the one that holds up the most threads. */
static struct hang find_cycle(const struct record *record)
{
    struct hang hang = {.is_cycle = true};
    struct thread_group *first = NULL;
    FOR_EACH (group, &record->threads)
        if (group->state == THREAD_DEADLOCKED && (!first || group->waiters.value > first->waiters.value))
            first = group;
    for (struct thread_group *group = first; group && hang.count < MOST_HANG_THREADS;) {
        hang.groups[hang.count++] = group;
        if ((group = hang_group_of(record, group->holder)) == first)
            break;
    }
    return hang;
}

enum suspicion { NO_SUSPICION, JOINED_WHILE_IDLE, RUNNING, JOINED_WHILE_BUSY, AT_A_LOCK };

static bool holds_wanted_lock(const struct record *record, const struct thread_group *holder)
{
    FOR_EACH (group, &record->threads)
        if (waits_for_lock(group) && group->holder.known && group->holder.value == holder->tids.items[0])
            return true;
    return false;
}

/* Where a lock's holder is unknown, its waiters are all that there is to name. */
static enum suspicion suspicion_of(const struct record *record, const struct thread_group *group)
{
    if (group->state == THREAD_BLOCKING && (waits_for_lock(group) || holds_wanted_lock(record, group)))
        return AT_A_LOCK;
    if (group->state == THREAD_BLOCKING)
        return group->waits_for == WAIT_NONE || group->waits_for == WAIT_SYSTEM_CALL ? JOINED_WHILE_BUSY
                                                                                     : JOINED_WHILE_IDLE;
    if (group->state == THREAD_BLOCKED && waits_for_lock(group) && !hang_group_of(record, group->holder))
        return AT_A_LOCK;
    return group->state == THREAD_BUSY && group->waits_for == WAIT_NONE ? RUNNING : NO_SUSPICION;
}

static int64_t queue_length(const struct thread_group *group)
{
    return group->waiters.value ?: group->count.value;
}

static struct hang find_root(const struct record *record, enum suspicion least)
{
    struct hang hang = {0};
    enum suspicion best = least;
    FOR_EACH (group, &record->threads) {
        enum suspicion suspicion = suspicion_of(record, group);
        if (suspicion > best ||
            (suspicion == best && (!hang.count || queue_length(group) > queue_length(hang.groups[0])))) {
            hang = (struct hang){.groups = {group}, .count = 1};
            best = suspicion;
        }
    }
    return hang;
}

/* The function that a thread was started with. */
static const char *purpose_of(const struct thread_group *group)
{
    const char *outermost = NULL;
    FOR_EACH (frame, &group->frames)
        if (frame->role == CODE_OWN)
            outermost = frame->function;
    return outermost;
}

/* A watchdog is a thread apart. A worker that aborts while its peers queue for a lock has a bug of its own.
 */
static bool is_watchdog(const struct record *record)
{
    const struct thread_group *aborter = record->threads.items;
    const char *purpose = purpose_of(aborter);
    if (record->message || aborter->waiters.value)
        return false;
    FOR_EACH (group, &record->threads)
        if (group != aborter && purpose && text_equal(purpose_of(group), purpose))
            return false;
    return true;
}

struct hang hang_of(const struct record *record)
{
    if (!record->threads.count || !record->features.wait_cycle.known)
        return (struct hang){0};
    if (text_equal(record->label, "deadlock"))
        return find_cycle(record);
    if (text_equal(record->label, "external-signal") || text_equal(record->label, "snapshot"))
        return find_root(record, JOINED_WHILE_IDLE);
    if (text_equal(record->label, "abort") && is_watchdog(record))
        return find_root(record, AT_A_LOCK);
    return (struct hang){0};
}

const struct thread_group **hang_order(struct arena *arena, const struct record *record)
{
    static const enum thread_role STATES[] = {THREAD_DEADLOCKED, THREAD_BLOCKING, THREAD_BLOCKED,
                                              THREAD_BUSY,       THREAD_UNKNOWN,  THREAD_IDLE};
    const struct thread_group **order = arena_allocate(arena, record->threads.count, sizeof *order),
                              **next = order;
    bool *is_placed = arena_allocate(arena, record->threads.count, sizeof *is_placed);
    struct hang hang = hang_of(record);
    for (size_t i = 0; i < hang.count && !is_placed[hang.groups[i] - record->threads.items]; i++) {
        is_placed[hang.groups[i] - record->threads.items] = true;
        *next++ = hang.groups[i];
    }
    for (size_t state = 0; state < COUNT_OF(STATES); state++)
        for (size_t i = 0; i < record->threads.count; i++)
            if (!is_placed[i] && record->threads.items[i].state == STATES[state])
                *next++ = &record->threads.items[i];
    return order;
}
