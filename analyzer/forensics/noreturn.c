/* Finds the functions that do nothing but end the process, such as a program's own die(). */
#include "analyzer/forensics/crash.h"

#include "analyzer/symbols/die.h"
#include "analyzer/unwind/ending.h"
#include "base/text.h"

#include <dwarf.h>

enum { MOST_EXAMINED_FRAMES = 24, MOST_INLINED_RANGES = 64 };

static bool is_declared_noreturn(const Dwarf_Die *scope)
{
    Dwarf_Attribute attribute;
    return die_attribute(scope, DW_AT_noreturn, &attribute) != NULL;
}

static bool inlined_call_ends(struct process *process, struct build *build, Dwarf_Die *scope,
                              struct ending_question question)
{
    Dwarf_Addr base, start, end;
    ptrdiff_t at = 0;
    while (question.inlined.count < MOST_INLINED_RANGES &&
           (at = dwarf_ranges(scope, at, &base, &start, &end)) > 0)
        if (start < end)
            *vector_add(&question.inlined) = (struct range){start, end - start};
    question.declared = is_declared_noreturn(scope);
    bool ends = code_only_ends(build, process->decoder, &question);
    vector_release(&question.inlined);
    return ends;
}

/* Bit 0 is for the real function at an address, and each further bit for the next call inlined in it. */
static uint64_t find_endings(struct process *process, struct build *build, uint64_t site, bool site_is_fatal)
{
    bool is_new;
    uint64_t *endings = build_answer(build, ASK_ENDINGS, site * 2 + site_is_fatal, sizeof *endings, &is_new);
    if (!is_new)
        return *endings;
    Dwarf_Die scopes[MOST_INLINE_DEPTH];
    size_t count = lines_scopes(build_lines(build), site, scopes);
    struct ending_question question = {site, site_is_fatal};
    for (size_t i = 1; i < count; i++)
        *endings |= (uint64_t)inlined_call_ends(process, build, &scopes[i], question) << i;
    question.entry = build_entry(build, site);
    question.declared = count && is_declared_noreturn(&scopes[0]);
    *endings |= question.entry && code_only_ends(build, process->decoder, &question);
    return *endings;
}

/* These may return, as far as their code shows, but not once the process has died under them. */
static bool raises(const char *function)
{
    static const char *const RAISERS[] = {
        "abort",         "raise",       "gsignal",       "kill",           "pthread_kill",
        "__assert_fail", "__cxa_throw", "__cxa_rethrow", "std::terminate", NULL};
    return text_among(function, RAISERS);
}

/* Whether the caller meant to call this very function. One that is reached through a table of handlers or a
 * virtual call is a bug of its own, however surely it aborts. Without names, a call that leads elsewhere is
 * also the only sign of the part that a compiler has split off from a function. */
static bool is_called_by_name(struct process *process, const struct walked_frame *callee,
                              const struct walked_frame *caller)
{
    if (caller->interrupted || caller->function_only)
        return true;
    struct call_site site = code_call_before(process, caller->pc);
    if (site.slot)
        return true;
    if (code_name(process, walked_pc(callee)))
        return site.target != 0;
    return site.target == code_function_start(process, walked_pc(callee));
}

/* The record's frames for one walked frame: the inlined calls, then the real function. */
struct frame_run {
    struct frame *first;
    size_t count;
};

static struct frame_run next_run(struct frame **next, const struct frame *end)
{
    while (*next < end && (*next)->kind == FRAME_PYTHON)
        ++*next;
    struct frame_run run = {*next};
    while (*next < end && (!run.count || (*next)[-1].inlined.value)) {
        ++*next;
        run.count++;
    }
    return run;
}

static bool died_on_purpose(const struct crash *crash)
{
    const struct features *features = &crash->record->features;
    bool trapped = crash->has_instruction && crash->instruction.kind == INSTRUCTION_TRAP;
    if (features->sender == SENDER_OTHER_PROCESS || features->sender == SENDER_OUTSIDE)
        return false;
    return features->aborted.value || features->sender == SENDER_SELF || (trapped && crash->signal.number);
}

void crash_find_noreturn(struct crash *crash)
{
    struct process *process = crash->process;
    const struct walked_frame *walked = crash->walk.frames.items;
    struct frame *next = crash->record->frames.items, *end = next + crash->record->frames.count,
                 *unsure = NULL;
    size_t count = died_on_purpose(crash) ? MIN(crash->walk.frames.count, MOST_EXAMINED_FRAMES) : 0;
    bool callee_ends = false;
    for (size_t i = 0; i < count; i++) {
        if (walked[i].interpreted)
            continue;
        struct frame_run run = next_run(&next, end);
        uint64_t site;
        struct build *build = build_at(process, walked_pc(&walked[i]), &site);
        if (!run.count || !build || !build->files.binary || walked[i].function_only) {
            callee_ends = false;
            unsure = NULL;
            continue;
        }
        uint64_t endings = find_endings(process, build, site, callee_ends);
        struct frame *real = &run.first[run.count - 1];
        for (size_t depth = 0; depth < run.count; depth++)
            (real - depth)->noreturn = known((int64_t)(endings >> depth & 1));
        /* A hook is part of dying if what calls it is. */
        if (unsure && !run.first->noreturn.value)
            unsure->noreturn = known(false);
        callee_ends = real->noreturn.value || raises(real->function);
        bool is_hook =
            i + 1 < crash->walk.frames.count && !is_called_by_name(process, &walked[i], &walked[i + 1]);
        unsure = is_hook ? real : NULL;
    }
}
