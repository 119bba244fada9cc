#include "ci/judgement.h"

#include "base/text.h"
#include "schema/crashes/clusters.h"
#include "schema/crashes/crashes.h"

#include <fnmatch.h>

const char *judgement_name(const struct ci_judgement *judgement)
{
    return judgement->excuse                   ? "expected"
           : is_leak_report(judgement->record) ? "leak"
           : judgement->judged                 ? novelty_name(judgement->novelty)
                                               : NULL;
}

bool is_leak_report(const struct record *record)
{
    static const char *const REPORTERS[] = {"__lsan::HandleLeaks", "__lsan::DoLeakCheck", NULL};
    FOR_EACH (frame, &record->frames)
        if (frame->function && frame->trust != TRUST_SCAN && text_among(frame->function, REPORTERS))
            return record->features.aborted.value;
    return record->features.allocation_stack.value;
}

static bool matches(const char *pattern, const char *text)
{
    return text && (!strcmp(pattern, text) || !fnmatch(pattern, text, 0));
}

static bool matches_record(const char *pattern, const struct record *record)
{
    FOR_EACH (frame, &record->frames)
        if (frame->trust != TRUST_SCAN && matches(pattern, frame->function))
            return true;
    return matches(pattern, record->program) || matches(pattern, record->label) ||
           matches(pattern, record->signature) || matches(pattern, record->message);
}

const char *excuse_for(const text_list *patterns, struct crash_names crash)
{
    FOR_EACH (pattern, patterns)
        if (matches(*pattern, crash.program) || matches(*pattern, crash.command_line) ||
            (crash.record && matches_record(*pattern, crash.record)))
            return *pattern;
    return NULL;
}

bool judge_stored(struct store *store, struct ruleset *ruleset, int64_t crash, const text_list *baseline,
                  void (*show)(void *context, const struct ci_judgement *judgement), void *context,
                  struct error *error)
{
    char cluster[CLUSTER_ID_SIZE];
    GUARD(record_free) struct record *record = crash_load(store, crash, error);
    struct ci_judgement judgement = {record, .judged = true, .cluster_id = cluster};
    if (!record || !cluster_id_of_crash(store, crash, cluster, error) ||
        !gate_judge(store, crash, doubt_of(record), baseline, &judgement.novelty, error))
        return false;
    ruleset_judge_frames(ruleset, record);
    show(context, &judgement);
    return true;
}
