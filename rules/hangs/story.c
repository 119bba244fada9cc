#include "rules/hangs/story.h"

#include "base/unprintable.h"
#include "record/stack_text.h"
#include "rules/evidence.h"

#include <ctype.h>
#include <inttypes.h>

enum { MOST_TOLD = 4, MOST_TIDS = 4, MOST_UNFOLDED_GROUPS = 24 };

const char *threads_name(struct arena *arena, const struct thread_group *group)
{
    GUARD(buffer_release) struct buffer details = {.limit = 2 * RECORD_MOST_TEXT};
    if (group->count.value <= 1 && !group->name)
        return arena_format(arena, "thread %" PRId64, group->tids.items[0]);
    if (group->count.value <= 1)
        return arena_format(arena, "thread %" PRId64 " (%s)", group->tids.items[0], group->name);
    for (size_t i = 0; i < MIN(group->tids.count, MOST_TIDS); i++)
        buffer_add_item(&details, ", ", "%" PRId64, group->tids.items[i]);
    if (group->count.value > MOST_TIDS)
        buffer_append_text(&details, ", ...");
    if (group->name)
        buffer_printf(&details, "; the first is %s", group->name);
    return arena_format(arena, "%" PRId64 " threads (%s)", group->count.value, buffer_text(&details));
}

const char *threads_goal(struct arena *arena, const struct thread_group *group)
{
    const char *kind = CHOICE_TEXT(WAIT_NAMES, group->waits_for) ?: "lock";
    if (group->waits_for == WAIT_JOIN)
        return arena_format(arena, "thread %" PRId64 " to end", group->holder.value);
    if (group->lock_name)
        return group->lock_name;
    return group->lock.known ? arena_format(arena, "the %s at 0x%" PRIx64, kind, (uint64_t)group->lock.value)
                             : arena_format(arena, "a %s", kind);
}

static const char *who_holds(struct arena *arena, const struct record *record,
                             const struct thread_group *group)
{
    if (group->waits_for == WAIT_JOIN)
        return "";
    if (!group->holder.known)
        return group->waits_for == WAIT_RWLOCK ? ", which readers hold" : ", whose holder is not recorded";
    if (group->holder.value == group->tids.items[0])
        return ", which it holds itself";
    if (!hang_group_of(record, group->holder))
        return arena_format(arena, ", which is held by thread %" PRId64 ", and that thread is gone",
                            group->holder.value);
    return arena_format(arena, ", which thread %" PRId64 " holds", group->holder.value);
}

const char *threads_activity(struct arena *arena, const struct record *record,
                             const struct thread_group *group)
{
    static const char *const STATES[] = {[WAIT_NONE] = "running",
                                         [WAIT_CONDITION] = "waiting for a condition",
                                         [WAIT_EVENT] = "waiting for an event",
                                         [WAIT_SLEEP] = "asleep",
                                         [WAIT_SYSTEM_CALL] = "in a system call"};
    bool several = group->count.value > 1;
    if (STATES[group->waits_for])
        return arena_format(arena, "%s %s", several ? "are" : "is", STATES[group->waits_for]);
    return arena_format(arena, "%s for %s%s", several ? "wait" : "waits", threads_goal(arena, group),
                        who_holds(arena, record, group));
}

/* "Thread 12 in transfer (bank.cc:30) waits for ...", without the full stop. */
static char *sentence_of(struct arena *arena, const struct record *record, const struct thread_group *group)
{
    const struct frame *frame = hang_frame(group);
    char *sentence =
        arena_format(arena, "%s%s%s %s", threads_name(arena, group), frame ? " in " : "",
                     frame ? evidence_place(arena, frame) : "", threads_activity(arena, record, group));
    *sentence = (char)toupper(*sentence);
    return sentence;
}

static const char *tell_cycle(struct arena *arena, const struct record *record, const struct hang *hang)
{
    GUARD(buffer_release) struct buffer story = {.limit = MIB};
    for (size_t i = 0; i < MIN(hang->count, MOST_TOLD); i++)
        buffer_add_item(&story, " ", "%s.", sentence_of(arena, record, hang->groups[i]));
    if (hang->count > MOST_TOLD)
        buffer_append_text(&story, " The cycle goes on through more threads.");
    return arena_copy(arena, buffer_text(&story));
}

static const char *tell_root(struct arena *arena, const struct record *record,
                             const struct thread_group *root)
{
    const struct thread_group *queue = NULL;
    FOR_EACH (group, &record->threads)
        if (group->holder.known && group->holder.value == root->tids.items[0] &&
            (!queue || group->count.value > queue->count.value))
            queue = group;
    const char *sentence = sentence_of(arena, record, root);
    if (!queue)
        return arena_format(arena, "%s.", sentence);
    int64_t waiters = root->waiters.value;
    const char *others =
        arena_format(arena, "%" PRId64 " thread%s", waiters, waiters == 1 ? " waits" : "s wait");
    if (queue->waits_for == WAIT_JOIN)
        return arena_format(arena, "%s, and %s for it.", sentence, others);
    return arena_format(arena, "%s. It holds %s, and %s for it.", sentence, threads_goal(arena, queue),
                        others);
}

const char *hang_story(struct arena *arena, const struct record *record)
{
    struct hang hang = hang_of(record);
    if (!hang.count)
        return NULL;
    return hang.is_cycle ? tell_cycle(arena, record, &hang) : tell_root(arena, record, hang.groups[0]);
}

void threads_append_text(struct buffer *out, const struct record *record, size_t most, bool fold)
{
    GUARD(arena_release) struct arena arena = {0};
    const struct thread_group **order = hang_order(&arena, record);
    for (size_t i = 0; i < record->threads.count; i++) {
        const struct thread_group *group = order[i];
        if (fold && i == MOST_UNFOLDED_GROUPS) {
            buffer_printf(out, "  ... and %zu more groups of threads\n", record->threads.count - i);
            return;
        }
        bool is_folded = fold && group->state == THREAD_IDLE;
        buffer_append_text(out, "  ");
        append_printable_text(out, sentence_of(&arena, record, group));
        buffer_append_text(out, is_folded ? ".\n" : ":\n");
        if (!is_folded)
            stack_append_text(out, &group->frames, most, fold);
        if (!is_folded && i + 1 < record->threads.count)
            buffer_append_text(out, "\n");
    }
}
