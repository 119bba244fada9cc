#include "ci/aftermath.h"

#include "analyzer/forensics/signal_names.h"

static bool admit(void *context, const struct record *record, const char **command_line)
{
    struct aftermath *aftermath = context;
    struct death *death = deaths_find_core(aftermath->deaths, record->source);
    if (!death)
        return true;
    *command_line = death->command_line;
    death->needless = (death->echo_of = death_echoed(aftermath->deaths, death, record));
    return !death->echo_of;
}

static void show(void *context, const struct ci_judgement *judgement, const char *source)
{
    struct aftermath *aftermath = context;
    struct death *death = deaths_find_core(aftermath->deaths, source);
    aftermath->delivery->show(aftermath->delivery->context, judgement, source);
    if (!death)
        return;
    bool is_safe = judgement->judged && !aftermath->failed;
    death->needless = judgement->excuse || is_leak_report(judgement->record) || (is_safe && !aftermath->keep);
    death->forgiven = judgement->excuse || (judgement->judged && judgement->novelty == NOVELTY_KNOWN);
}

static void fail(void *context, const char *message)
{
    struct aftermath *aftermath = context;
    aftermath->failed = true;
    aftermath->delivery->fail(aftermath->delivery->context, message);
}

struct delivery_tally aftermath_deliver(struct aftermath *aftermath)
{
    struct error error;
    GUARD(vector_release) text_list cores = {0};
    FOR_EACH (death, &aftermath->deaths->list)
        if (death->core)
            *vector_add(&cores) = death->core;
    FOR_EACH (binary, &aftermath->deaths->binaries)
        *vector_add(&aftermath->reading->pipeline.child.analyzer.symbols) = *binary;
    if (!deaths_write_sidecars(aftermath->deaths, &aftermath->reading->flags, &error))
        fail(aftermath, error.message);
    struct delivery_options delivery = *aftermath->delivery;
    delivery.admit = admit;
    delivery.show = show;
    delivery.fail = fail;
    delivery.context = aftermath;
    return deliver(&delivery, &cores);
}

/* A harness kills its helpers in the ordinary course, so that is told but is no crash. */
static void tell_of_kills(const struct aftermath *aftermath)
{
    enum { MOST_NAMED = 10 };
    GUARD(arena_release) struct arena arena = {0};
    size_t count = 0;
    FOR_EACH (death, &aftermath->deaths->list)
        if (death->signal && !signal_dumps(death->signal) && death->pid != aftermath->ending->pid &&
            count++ < MOST_NAMED)
            aftermath->delivery->warn(arena_format(
                &arena, "%s killed %s (pid %d); that signal leaves no core",
                signal_name(&arena, death->signal), death->program ?: "a process", (int)death->pid));
    if (count > MOST_NAMED)
        aftermath->delivery->warn(
            arena_format(&arena, "such signals killed at least %zu more", count - MOST_NAMED));
}

static void report_coreless(struct aftermath *aftermath, struct death *death)
{
    GUARD(arena_release) struct arena arena = {0};
    bool is_crash = !death->signal || signal_dumps(death->signal);
    if (death->core || (!is_crash && death->pid != aftermath->ending->pid) ||
        (is_crash && (death->echo_of = death_echoed(aftermath->deaths, death, NULL))))
        return;
    const char *excuse = excuse_for(&aftermath->delivery->expected,
                                    (struct crash_names){NULL, death->program, death->command_line});
    death->forgiven = excuse;
    aftermath->coreless(aftermath->delivery->context,
                        &(struct coreless){death->program,
                                           death->signal ? signal_name(&arena, death->signal) : NULL,
                                           death->pid, death->why_none, excuse});
}

void aftermath_account(struct aftermath *aftermath)
{
    const struct ending *ending = aftermath->ending;
    GUARD(arena_release) struct arena arena = {0};
    FOR_EACH (death, &aftermath->deaths->list)
        report_coreless(aftermath, death);
    tell_of_kills(aftermath);
    if (ending->signal && !deaths_find(aftermath->deaths, ending->pid, ending->signal))
        aftermath->delivery->warn(
            arena_format(&arena, "%s ended the command", signal_name(&arena, ending->signal)));
    if (aftermath->deaths->uncounted)
        fail(aftermath, arena_format(&arena, "only the first %d crashes were kept", MOST_DEATHS));
}

bool aftermath_died_of_known_crash(const struct aftermath *aftermath)
{
    const struct ending *ending = aftermath->ending;
    const struct death *death =
        ending->signal ? deaths_find(aftermath->deaths, ending->pid, ending->signal) : NULL;
    for (size_t steps = 0; death && death->echo_of && steps < aftermath->deaths->list.count; steps++)
        death = death->echo_of;
    return death && death->forgiven;
}
