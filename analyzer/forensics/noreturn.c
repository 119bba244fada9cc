/* Finds the functions that do nothing but end the process, such as a program's own die(), and what they were
 * told. */
#include "analyzer/forensics/crash.h"

#include "analyzer/forensics/last_words/fatal_call.h"
#include "analyzer/forensics/last_words/on_stack.h"
#include "analyzer/symbols/die.h"
#include "analyzer/symbols/kept_answers.h"
#include "analyzer/unwind/ending.h"
#include "base/text.h"

#include <dwarf.h>
#include <inttypes.h>

enum { MOST_EXAMINED_FRAMES = 24, MOST_DYING_FRAMES = 10, MOST_INLINED_RANGES = 64 };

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
    kept_answers_add(build, ASK_ENDINGS, site * 2 + site_is_fatal, endings, sizeof *endings);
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

/* Otherwise it called something else, which may return, and which went on to the callee by a tail call. */
static bool is_called_directly(struct process *process, const struct walked_frame *callee,
                               const struct walked_frame *caller)
{
    if (caller->interrupted)
        return caller->has_left;
    struct call_site site = code_call_before(process, caller->pc);
    uint64_t called = code_callee(process, &site);
    const char *name = called ? code_name(process, called) : NULL;
    if (name)
        return text_equal(name, code_name(process, walked_pc(callee)));
    return called && called == code_function_start(process, walked_pc(callee));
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

static bool has_word(const char *function, const char *const *words)
{
    for (; function && *words; words++)
        if (strcasestr(function, *words))
            return true;
    return false;
}

/* The function that a frame called, which may since have left by a tail call. */
static const char *callee_name(struct process *process, const struct walked_frame *caller)
{
    struct call_site site = code_call_before(process, caller->pc);
    return code_name(process, site.target && !site.slot ? site.target : walked_pc(caller - 1));
}

static const char *message_of(struct crash *crash, const struct fatal_call *call, bool is_check)
{
    char formatted[1024];
    struct arena *arena = &crash->record->arena;
    if (is_check && call->line)
        return arena_format(arena, "%s:%" PRId64 ": Assertion '%s' failed.", call->file, call->line,
                            call->text);
    if (is_check)
        return arena_format(arena, "%s: Assertion '%s' failed.", call->file, call->text);
    uint64_t address = formatted_on_stack(crash->process, crash_sp(crash), call->text);
    if (!address || !memory_text(crash->process, address, formatted, sizeof formatted))
        return record_text(crash->record, call->text);
    formatted[strcspn(formatted, "\n")] = '\0';
    return record_text(crash->record, text_trim(formatted));
}

/* Takes the message from the outermost call that gives up. A function that is named like a check or a panic,
 * and is told a source file, gives up even if its code could return; so does all that it called. */
static void read_fatal_call(struct crash *crash, const struct frame_run *runs, size_t count)
{
    static const char *const CHECKS[] = {"assert", "check", "condition", "verify", NULL};
    static const char *const PANICS[] = {"panic", "fatal", NULL};
    const struct walked_frame *walked = crash->walk.frames.items;
    for (size_t i = MIN(count, MOST_DYING_FRAMES); i-- > 1;) {
        if (!runs[i].count || !runs[i - 1].count || walked[i].interrupted || walked[i].function_only)
            continue;
        const char *callee = callee_name(crash->process, &walked[i]);
        bool is_check = has_word(callee, CHECKS), is_named = is_check || has_word(callee, PANICS);
        bool ends =
            runs[i - 1].first[runs[i - 1].count - 1].noreturn.value || text_equal(callee, "errfinish");
        if (raises(callee) && !is_check)
            continue;
        const struct fatal_call *call =
            ends || is_named ? fatal_call_before(crash->process, walked[i].pc) : NULL;
        if (!call || !call->text || !(call->file || (ends && strchr(call->text, ' '))))
            continue;
        crash->record->message = message_of(crash, call, is_check && call->file);
        for (struct frame *frame = crash->record->frames.items; call->file && frame < runs[i].first; frame++)
            frame->noreturn = known(true);
        return;
    }
}

void crash_find_noreturn(struct crash *crash)
{
    struct frame_run runs[MOST_EXAMINED_FRAMES] = {0};
    struct process *process = crash->process;
    const struct walked_frame *walked = crash->walk.frames.items;
    struct frame *next = crash->record->frames.items, *end = next ? next + crash->record->frames.count : NULL,
                 *unsure = NULL;
    size_t count = died_on_purpose(crash) ? MIN(crash->walk.frames.count, MOST_EXAMINED_FRAMES) : 0;
    bool callee_ends = false;
    for (size_t i = 0; i < count; i++) {
        if (walked[i].interpreted)
            continue;
        struct frame_run run = runs[i] = next_run(&next, end);
        uint64_t site;
        struct build *build = build_at(process, walked_pc(&walked[i]), &site);
        if (!run.count || !build || !build->files.binary || walked[i].function_only) {
            callee_ends = false;
            unsure = NULL;
            continue;
        }
        bool site_is_fatal = callee_ends && is_called_directly(process, &walked[i - 1], &walked[i]);
        uint64_t endings =
            walked[i].is_dying ? UINT64_MAX : find_endings(process, build, site, site_is_fatal);
        struct frame *real = &run.first[run.count - 1];
        for (size_t depth = 0; depth < run.count; depth++)
            (real - depth)->noreturn = known((int64_t)(endings >> depth & 1));
        /* A hook is part of dying if what calls it is. */
        if (unsure && !run.first->noreturn.value)
            unsure->noreturn = known(false);
        callee_ends = real->noreturn.value || raises(real->function);
        bool is_hook = !walked[i].is_dying && i + 1 < crash->walk.frames.count &&
                       !is_called_by_name(process, &walked[i], &walked[i + 1]);
        unsure = is_hook ? real : NULL;
    }
    if (!crash->record->message && !crash->record->exception && !crash->record->features.panicked.value)
        read_fatal_call(crash, runs, count);
}
