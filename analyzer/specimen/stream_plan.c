/* Which ranges to keep of a core that can only be read forwards. */
#include "analyzer/analyzer.h"
#include "analyzer/specimen/first_reads.h"
#include "analyzer/threads/wait.h"

/* A stream keeps this much of each writable segment, in this order, until its budget is spent. */
#define STACK_KEPT (256 * KIB)
#define TINY_SEGMENT (64 * KIB)
#define SMALL_SEGMENT (512 * KIB)
#define SEGMENT_END (128 * KIB)
#define THREAD_STACK (16 * KIB)

struct stream_selection {
    const struct core *core;
    range_list *keep;
    uint64_t budget;
};

/* Pays for the ranges from `first` on, in whole pages, and drops those that the budget cannot. */
static void charge(struct stream_selection *plan, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < plan->keep->count; i++) {
        struct range range = plan->keep->items[i];
        uint64_t start = range.offset & -(uint64_t)IMAGE_PAGE;
        uint64_t size = (range.offset + range.size - start + IMAGE_PAGE - 1) & -(uint64_t)IMAGE_PAGE;
        if (size <= plan->budget) {
            plan->budget -= size;
            plan->keep->items[kept++] = (struct range){start, size};
        }
    }
    plan->keep->count = kept;
}

static void plan_around(struct stream_selection *plan, uint64_t address, uint64_t below, uint64_t above)
{
    size_t first = plan->keep->count;
    locate_around(plan->core, address, below, above, plan->keep);
    charge(plan, first);
}

/* Module headers and data, stacks, arenas and message pages are small, or lie at an end of a segment. */
static void plan_segments(struct stream_selection *plan, uint64_t from, uint64_t to)
{
    FOR_EACH (segment, &plan->core->segments) {
        if (segment->saved <= from || segment->saved > to)
            continue;
        if (segment->saved <= SMALL_SEGMENT) {
            plan_around(plan, segment->start, 0, segment->saved);
        } else {
            plan_around(plan, segment->start, 0, SEGMENT_END);
            plan_around(plan, segment->start + segment->saved, SEGMENT_END, 0);
        }
    }
}

static void plan_threads(struct stream_selection *plan, const struct process *process)
{
    const struct thread *first = process->core.threads.items;
    size_t before = plan->keep->count;
    locate_first_reads(process, plan->keep);
    charge(plan, before);
    plan_around(plan, first->registers.value[process->arch->sp], 0, STACK_KEPT);
    plan_around(plan, core_auxv(plan->core, AT_RANDOM), STACK_KEPT, 0);
    for (int number = 0; number < process->arch->register_count; number++)
        plan_around(plan, first->registers.value[number], PAGE, PAGE);
}

/* The locks that threads wait for may be anywhere on the heap. */
static void plan_locks(struct stream_selection *plan, const struct process *process)
{
    GUARD(vector_release) range_list locks = {0};
    FOR_EACH (thread, &process->core.threads)
        wait_memory(process, &thread->registers, &locks);
    ranges_merge(&locks, 0);
    FOR_EACH (lock, &locks)
        plan_around(plan, lock->offset, 0, lock->size);
}

/* Without the notes, any writable segment may be the faulting thread's stack, and any other may start with a
 * module's header, or be code that a debugger has touched. The main thread's stack is the highest, and would
 * otherwise come last. */
static void plan_blindly(struct stream_selection *plan)
{
    uint64_t size = STACK_KEPT;
    for (size_t i = plan->core->segments.count; i-- > 0;) {
        const struct segment *segment = &plan->core->segments.items[i];
        if (segment->saved > TINY_SEGMENT && segment->flags & PF_W) {
            plan_around(plan, segment->start + segment->saved, MIN(size, segment->saved), 0);
            size = 2 * THREAD_STACK;
        } else if (segment->saved > TINY_SEGMENT) {
            plan_around(plan, segment->start, 0,
                        segment->flags & PF_X ? MIN(segment->saved, SMALL_SEGMENT) : PAGE);
        }
    }
}

static bool notes_come_first(const struct core *core)
{
    uint64_t last_note = 0;
    FOR_EACH (range, &core->note_ranges)
        last_note = MAX(last_note, range->offset);
    FOR_EACH (segment, &core->segments)
        if (segment->saved && segment->offset < last_note)
            return false;
    return true;
}

enum outcome analyzer_plan_stream(struct image *image, uint64_t budget, range_list *keep, struct error *error)
{
    GUARD(process_release) struct process process = {0};
    struct stream_selection plan = {&process.core, keep, budget};
    enum outcome outcome = core_read_segments(&process.core, image, error);
    process.arch = process.core.arch;
    bool has_notes = outcome == OUTCOME_DONE && notes_come_first(&process.core);
    if (has_notes)
        outcome = core_read_notes(&process.core, error);
    if ((outcome = outcome_after_reading(image, outcome, error)) != OUTCOME_DONE)
        return outcome;

    keep->count = 0;
    if (has_notes) {
        plan_threads(&plan, &process);
        plan_locks(&plan, &process);
    } else {
        FOR_EACH (range, &process.core.note_ranges)
            *vector_add(keep) = *range;
        charge(&plan, 0);
    }
    plan_segments(&plan, 0, TINY_SEGMENT);
    if (!has_notes)
        plan_blindly(&plan);
    FOR_EACH (thread, &process.core.threads)
        plan_around(&plan, thread->registers.value[process.arch->sp], 0, THREAD_STACK);
    plan_segments(&plan, SMALL_SEGMENT, UINT64_MAX);
    plan_segments(&plan, TINY_SEGMENT, SMALL_SEGMENT);
    ranges_merge(keep, 0);
    return OUTCOME_DONE;
}
