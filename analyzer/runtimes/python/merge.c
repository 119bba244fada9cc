#include "analyzer/runtimes/python/merge.h"

#include "base/text.h"

struct merging {
    struct process *process;
    const struct python_release *release;
    const struct walked_frame *native;
    size_t count;
};

bool python_is_evaluation(struct process *process, const struct walked_frame *frame)
{
    return !frame->has_left &&
           text_starts_with(code_name(process, walked_pc(frame)), "_PyEval_EvalFrameDefault");
}

static bool is_interpreters(const struct merging *merging, size_t index)
{
    uint64_t pc = walked_pc(&merging->native[index]);
    if (module_at(merging->process, pc) != merging->release->module)
        return false;
    const char *name = merging->release->is_embedded ? code_name(merging->process, pc) : "Py";
    return text_starts_with(name, "Py") || text_starts_with(name, "_Py");
}

/* The stack pointer of the next frame that has one. */
static uint64_t frame_end(const struct merging *merging, size_t index)
{
    while (++index < merging->count)
        if (merging->native[index].sp)
            return merging->native[index].sp;
    return UINT64_MAX;
}

/* These give the index of a native frame from `first` on, or the count if there is none. */

static size_t frame_around(const struct merging *merging, size_t first, uint64_t address)
{
    for (size_t i = first; i < merging->count; i++)
        if (merging->native[i].sp && merging->native[i].sp <= address && address < frame_end(merging, i))
            return i;
    return merging->count;
}

/* A stripped interpreter has no name for the cold part of its loop, but that has the loop's frame. */
static size_t next_evaluation(const struct merging *merging, size_t first, uint64_t loop_size)
{
    for (size_t i = first; i < merging->count; i++) {
        const struct walked_frame *frame = &merging->native[i];
        bool is_cold_part = frame_end(merging, i) - frame->sp == loop_size && is_interpreters(merging, i) &&
                            !code_name(merging->process, walked_pc(frame));
        if (is_cold_part || python_is_evaluation(merging->process, frame))
            return i;
    }
    return merging->count;
}

static size_t next_of_interpreter(const struct merging *merging, size_t first)
{
    while (first < merging->count && !is_interpreters(merging, first))
        first++;
    return first;
}

/* For each Python frame, the native frame that it comes before. One whose native frame is not found stays
 * with the one before it, so the order is right whatever the native stack lacks. */
static void place_frames(const struct merging *merging, const struct python_stack *stack, size_t *places)
{
    size_t first_loop = next_evaluation(merging, 0, 0), place = next_of_interpreter(merging, 0);
    uint64_t loop_size =
        first_loop < merging->count ? frame_end(merging, first_loop) - merging->native[first_loop].sp : 0;
    for (size_t i = 0, misses = 0; i < stack->frames.count; i++) {
        enum { MOST_MISSES = 4 };
        uint64_t c_stack = stack->frames.items[i].c_stack;
        size_t found = merging->count;
        if (misses < MOST_MISSES && c_stack)
            found = frame_around(merging, place, c_stack);
        else if (misses < MOST_MISSES)
            found = next_evaluation(merging, i ? place + 1 : place, loop_size);
        misses += found == merging->count;
        /* A search of the stack may have missed the interpreter's frame, and then it is further out. */
        if (found < merging->count)
            place = is_interpreters(merging, found) || merging->release->is_embedded ? found : found + 1;
        places[i] = place;
    }
}

void python_merge(struct process *process, const struct python_release *release,
                  const struct python_stack *stack, struct walk *walk)
{
    size_t count = stack->frames.count;
    if (!count)
        return;
    GUARD(free) struct walked_frame *native = walk->frames.items;
    struct merging merging = {process, release, native, walk->frames.count};
    GUARD(free) size_t *places = must_allocate(count, sizeof *places);
    place_frames(&merging, stack, places);
    walk->frames = (typeof(walk->frames)){0};
    for (size_t i = 0, next = 0; i <= merging.count; i++) {
        for (; next < count && places[next] == i; next++)
            *vector_add(&walk->frames) =
                (struct walked_frame){.pc = stack->frames.items[next].instruction,
                                      .trust = TRUST_RUNTIME,
                                      .interpreted = stack->frames.items[next].place};
        if (i == merging.count)
            break;
        /* Past the last frame that was read of a deep recursion, the native frames would only repeat. */
        bool is_among_python = i >= places[0] && (i <= places[count - 1] || stack->end == CHAIN_TOO_DEEP);
        if (!is_among_python || !is_interpreters(&merging, i))
            *vector_add(&walk->frames) = native[i];
    }
}
