/* The overview's finding on each suspect machine, or on each succession of them. */
#include "epidemiology/hosts/reasons.h"

#include "epidemiology/words.h"

enum { MOST_MACHINES = 10, MOST_RUNNING_NAMED = 10 };

/* A suspect machine, or the suspect members of a succession. */
struct suspect {
    const struct assessment *first;
    VECTOR(const struct assessment *) members;
    text_list running; /* its hosts that are still in service */
    bool drained;      /* one of its hosts is */
    double p;
};

static void add_member(struct suspect *suspect, const struct verdicts *verdicts,
                       const struct assessment *member)
{
    *vector_add(&suspect->members) = member;
    suspect->p = MIN(suspect->p, member->p);
    FOR_EACH (life, &member->machine->lives) {
        enum verdict verdict = verdict_of(verdicts, *life);
        suspect->drained = suspect->drained || verdict == VERDICT_DRAINED;
        if (verdict == VERDICT_SUSPECT && still_runs(verdicts, *life))
            *vector_add(&suspect->running) = (*life)->name;
    }
}

/* It has no members unless the machine is suspect, and is the first that is in its succession. */
static struct suspect suspect_at(const struct verdicts *verdicts, const struct assessment *assessment)
{
    struct suspect suspect = {assessment, .p = 1};
    if (assessment->verdict != VERDICT_SUSPECT)
        return suspect;
    if (!assessment->succession) {
        add_member(&suspect, verdicts, assessment);
        return suspect;
    }
    FOR_EACH (member, &assessment->succession->members) {
        if ((*member)->verdict != VERDICT_SUSPECT)
            continue;
        if (!suspect.members.count && *member != assessment)
            break;
        add_member(&suspect, verdicts, *member);
    }
    return suspect;
}

static const char *title_of(const struct suspect *suspect, struct arena *arena)
{
    const struct assessment *first = suspect->first;
    if (suspect->members.count > 1)
        return arena_format(arena, "One faulty physical host is probably behind %zu short-lived hosts%s%s",
                            suspect->members.count, *first->succession->place ? " in " : "",
                            first->succession->place);
    const char *state = "is probably faulty";
    if (!suspect->running.count)
        state = suspect->drained ? "is drained, and was suspect" : "has ended, and was probably faulty";
    const char *where =
        first->core.life ? arena_format(arena, ", at logical CPU %d", first->core.cpus[0]) : "";
    return arena_format(arena, "%s %s %s%s", first->machine->physical ? "Physical host" : "Host",
                        first->machine->name, state, where);
}

static void tell_succession(struct buffer *text, const struct suspect *suspect)
{
    GUARD(vector_release) exhibit_list exhibits = {0};
    FOR_EACH (member, &suspect->members) {
        size_t index = (size_t)(member - suspect->members.items);
        buffer_printf(text, "%s%s", list_joint(index, suspect->members.count), (*member)->machine->name);
        FOR_EACH (exhibit, &(*member)->exhibits)
            if (kind_is_hardware(exhibit->kind))
                *vector_add(&exhibits) = *exhibit;
    }
    buffer_append_text(text, " followed each other without overlapping");
    if (exhibits.count) {
        buffer_append_text(text, ", and each crashed with a mechanism that points to hardware ");
        describe_exhibits(text, &exhibits);
    }
    if (suspect->first->since != NO_TIME)
        buffer_printf(text, ", since %s", date_of(suspect->first->since).text);
    buffer_append_text(text, ".");
}

static void tell_running(struct buffer *text, const text_list *running)
{
    add_sentence(text, running->count ? "Still in service: " : "None of those hosts is still in service");
    for (size_t i = 0; i < MIN(running->count, MOST_RUNNING_NAMED); i++)
        buffer_printf(text, "%s%s", list_joint(i, running->count), running->items[i]);
    if (running->count > MOST_RUNNING_NAMED)
        buffer_printf(text, " and %zu more", running->count - MOST_RUNNING_NAMED);
    buffer_append_text(text, ".");
}

static const char *text_of(const struct suspect *suspect, struct arena *arena)
{
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    if (suspect->members.count > 1) {
        tell_succession(&text, suspect);
    } else {
        struct reasons reasons = reasons_new(arena);
        explain_suspicion(&reasons, suspect->first);
        FOR_EACH (reason, &reasons)
            add_sentence(&text, "%s", reason->text);
    }
    bool has_guests = suspect->members.count > 1 || suspect->first->machine->physical;
    if (has_guests)
        tell_running(&text, &suspect->running);
    if (has_guests || suspect->running.count || suspect->drained)
        tell_repair(&text, suspect->first, suspect->running.count > 0);
    else
        add_sentence(&text, ENDED_ADVICE);
    return arena_copy(arena, buffer_text(&text));
}

static struct fleet_finding describe(const struct verdicts *verdicts, const struct suspect *suspect,
                                     struct arena *arena)
{
    struct fleet_finding finding = {FINDING_HARDWARE, title_of(suspect, arena), text_of(suspect, arena)};
    FOR_EACH (name, &suspect->running)
        refer_to(&finding.hosts, *name);
    FOR_EACH (member, &suspect->members) {
        FOR_EACH (life, &(*member)->machine->lives)
            if (verdict_of(verdicts, *life) != VERDICT_OK)
                refer_to(&finding.hosts, (*life)->name);
        FOR_EACH (exhibit, &(*member)->exhibits)
            if (kind_is_hardware(exhibit->kind))
                refer_to(&finding.labels, exhibit->episode->type->group[BY_LABEL]->name);
    }
    return finding;
}

/* What is still in service comes first. */
static int by_urgency(const void *first, const void *second)
{
    const struct suspect *a = first, *b = second;
    if (!a->running.count != !b->running.count)
        return a->running.count ? -1 : 1;
    return a->p != b->p ? COMPARE(a->p, b->p) : COMPARE(a->first, b->first);
}

void add_hardware_findings(finding_list *findings, const struct verdicts *verdicts, struct arena *arena)
{
    GUARD(vector_release) VECTOR(struct suspect) suspects = {0};
    FOR_EACH (assessment, verdicts) {
        struct suspect suspect = suspect_at(verdicts, assessment);
        if (suspect.members.count)
            *vector_add(&suspects) = suspect;
    }
    vector_sort(&suspects, by_urgency);
    FOR_EACH (suspect, &suspects) {
        if (suspect - suspects.items < MOST_MACHINES)
            *vector_add(findings) = describe(verdicts, suspect, arena);
        vector_release(&suspect->members);
        vector_release(&suspect->running);
    }
}
