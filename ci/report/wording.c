#include "ci/report/wording.h"

#include "base/text.h"
#include "record/stack_text.h"
#include "rules/evidence.h"
#include "rules/hangs/story.h"

enum { MOST_STACK_LINES = 32 };

static enum standing standing_of(const struct ci_judgement *judgement)
{
    static const enum standing BY_NOVELTY[] = {[NOVELTY_KNOWN] = STANDING_KNOWN,
                                               [NOVELTY_NEW] = STANDING_NEW,
                                               [NOVELTY_REGRESSED] = STANDING_REGRESSED,
                                               [NOVELTY_UNCERTAIN] = STANDING_UNCERTAIN};
    return judgement->excuse                   ? STANDING_EXPECTED
           : is_leak_report(judgement->record) ? STANDING_LEAK
           : judgement->judged                 ? BY_NOVELTY[judgement->novelty]
                                               : STANDING_UNJUDGED;
}

struct job_entry entry_of_crash(struct arena *arena, const struct ci_judgement *judgement)
{
    const struct record *record = judgement->record;
    if (is_leak_report(record))
        return (struct job_entry){
            .standing = standing_of(judgement),
            .title = arena_format(arena, "LeakSanitizer ended %s", record->program ?: "a process"),
            .verdict = "It found leaks. Their stacks are in the test's output, and not in the core.",
            .program = record->program,
            .stack = "",
        };
    const char *verdict = evidence_verdict(arena, record);
    if (standing_of(judgement) == STANDING_UNCERTAIN && doubt_of(record))
        verdict = arena_format(arena, "%s %s", verdict, doubt_sentence(doubt_of(record)));
    GUARD(buffer_release) struct buffer stack = {.limit = MIB};
    if (hang_of(record).count)
        threads_append_text(&stack, record, MOST_STACK_LINES, true);
    else
        stack_append_text(&stack, &record->frames, MOST_STACK_LINES, true);
    return (struct job_entry){
        .standing = standing_of(judgement),
        .title = record->signature,
        .verdict = verdict,
        .program = record->program,
        .stack = arena_copy(arena, buffer_text(&stack)),
        .cluster_id = judgement->cluster_id,
        .url = judgement->cluster_url,
    };
}

struct job_entry entry_of_coreless(struct arena *arena, const struct coreless *death)
{
    static const char NEVER_DUMPS[] =
        "that signal leaves no core; it comes from a timeout, the OOM killer or another process";
    return (struct job_entry){
        .standing = death->excuse ? STANDING_EXPECTED : STANDING_NO_CORE,
        .title =
            arena_format(arena, "%s killed %s", death->signal ?: "a signal", death->program ?: "a process"),
        .verdict = utf8_copy(arena, death->reason ?: NEVER_DUMPS, RECORD_MOST_TEXT),
        .program = death->program,
    };
}
