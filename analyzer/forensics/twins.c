#include "analyzer/forensics/twins.h"

#include "analyzer/symbols/imports.h"
#include "base/text.h"

enum { NEAR_TOP = 8 };

/* The name of a call's target as the caller's debug info gives it, or else as the caller imports it. */
static const char *called_name(struct process *process, const struct walked_frame *caller)
{
    uint64_t linked, slot;
    struct build *build =
        caller->pc && !caller->interpreted ? build_at(process, walked_pc(caller), &linked) : NULL;
    if (!build || caller->function_only)
        return NULL;
    struct call_site site = caller->has_left ? (struct call_site){0} : code_call_before(process, caller->pc);
    if (site.slot && build_at(process, site.slot, &slot) == build && import_name(build, slot))
        return import_name(build, slot);
    /* The debug info knows a tail call by the address after it. */
    struct instruction jump;
    bool is_jump = caller->has_left && memory_instruction(process, caller->pc, &jump);
    uint64_t returns_to = linked + (is_jump ? jump.length : 1);
    bool is_new;
    const char **name = build_answer(build, ASK_CALLEE, returns_to, sizeof *name, &is_new);
    if (is_new)
        *name = lines_callee(build_lines(build), returns_to, &build->arena);
    return *name;
}

/* The lines and the inlined calls that the debug info gives are those of one twin only. */
static struct location located_as(struct crash *crash, const struct twins *twins, const char *name,
                                  struct location shared)
{
    struct arena *arena = &crash->process->arena;
    bool is_described = text_equal(twins->described, name);
    size_t count = is_described ? shared.count : 1;
    struct source_place *places = arena_allocate(arena, count, sizeof *places);
    if (is_described)
        memcpy(places, shared.places, count * sizeof *places);
    if (twins->lines_are_mixed)
        places[0].line = 0;
    places[count - 1].function = name;
    shared.places = places;
    shared.count = count;
    return shared;
}

static void report_sharing(struct record *record, const struct twins *twins, const char *shown)
{
    const char *other = text_equal(twins->items[0], shown) ? twins->items[1] : twins->items[0];
    const char *more =
        twins->count > 2 ? arena_format(&record->arena, " and %zu more", twins->count - 2) : "";
    record_add_problem(
        record,
        "%.200s shares its code with %.200s%s, as identical functions were folded, and nothing tells "
        "which was called",
        shown, other, more);
}

struct location crash_locate_twin(struct crash *crash, const struct walk *walk,
                                  const struct walked_frame *frame, struct location shared)
{
    uint64_t linked;
    struct build *build = build_at(crash->process, walked_pc(frame), &linked);
    const struct twins *twins = build_twins(build, linked);
    size_t index = (size_t)(frame - walk->frames.items);
    if (!twins->count)
        return shared;
    const char *called = index + 1 < walk->frames.count ? called_name(crash->process, frame + 1) : NULL;
    FOR_EACH (name, twins)
        if (text_equal(*name, called))
            return located_as(crash, twins, called, shared);
    const char *shown = shared.places[shared.count - 1].function;
    /* The C and C++ runtimes have many aliases, and their frames are in no signature. */
    const char *module = module_at(crash->process, walked_pc(frame))->name;
    if (text_starts_with(module, "libc.so") || text_starts_with(shown, "std::") || *shown == '_')
        return shared;
    if (walk == &crash->walk && index < NEAR_TOP)
        report_sharing(crash->record, twins, shown);
    return located_as(crash, twins, shown, shared);
}
