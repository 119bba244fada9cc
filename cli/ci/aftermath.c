#include "cli/ci/aftermath.h"

#include "analyzer/forensics/signal_names.h"
#include "base/text.h"
#include "cli/output/terminal.h"

#include <unistd.h>

struct aftermath {
    struct step *step;
    struct deaths *deaths;
    const struct ending *ending;
    struct aftermath_options options;
};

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

static void show(void *context, const struct judgement *judgement, const char *source)
{
    struct aftermath *aftermath = context;
    struct death *death = deaths_find_core(aftermath->deaths, source);
    job_outcome_crash(&aftermath->step->outcome, judgement);
    if (!death)
        return;
    bool is_safe = judgement->judged && !aftermath->step->outcome.entries.counts[STANDING_ERROR];
    death->needless =
        judgement->excuse || is_leak_report(judgement->record) || (is_safe && !aftermath->options.keep);
    death->forgiven = judgement->excuse || (judgement->judged && judgement->novelty == NOVELTY_KNOWN);
}

static void fail(void *context, const char *message)
{
    job_outcome_error(&((struct aftermath *)context)->step->outcome, message);
}

static void deliver_cores(struct aftermath *aftermath)
{
    struct step *step = aftermath->step;
    struct error error;
    GUARD(vector_release) text_list cores = {0};
    FOR_EACH (death, &aftermath->deaths->list)
        if (death->core)
            *vector_add(&cores) = death->core;
    FOR_EACH (binary, &aftermath->deaths->binaries)
        *vector_add(&step->reading.pipeline.worker.analyzer.symbols) = *binary;
    if (!deaths_write_sidecars(aftermath->deaths, &step->reading.flags, &error))
        fail(aftermath, error.message);
    step->delivery.admit = admit;
    step->delivery.show = show;
    step->delivery.fail = fail;
    step->delivery.context = aftermath;
    step_deliver(step, &cores);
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
            complain("%s killed %s (pid %d); that signal leaves no core", signal_name(&arena, death->signal),
                     death->program, (int)death->pid);
    if (count > MOST_NAMED)
        complain("such signals killed at least %zu more", count - MOST_NAMED);
}

static void report_coreless(struct aftermath *aftermath, struct death *death)
{
    GUARD(arena_release) struct arena arena = {0};
    struct step *step = aftermath->step;
    bool is_crash = !death->signal || signal_dumps(death->signal);
    if (death->core || (!is_crash && death->pid != aftermath->ending->pid) ||
        (is_crash && (death->echo_of = death_echoed(aftermath->deaths, death, NULL))))
        return;
    const char *excuse =
        excuse_for(&step->delivery.expected, (struct crash_names){NULL, death->program, death->command_line});
    death->forgiven = excuse;
    job_outcome_coreless(&step->outcome,
                         &(struct coreless){death->program,
                                            death->signal ? signal_name(&arena, death->signal) : NULL,
                                            death->pid, death->why_none, excuse});
}

/* The status of a command that died of a known crash says nothing but that. Any other failure may stand for
 * tests that failed without crashing. */
static bool died_of_known_crash(const struct aftermath *aftermath)
{
    const struct ending *ending = aftermath->ending;
    const struct death *death =
        ending->signal ? deaths_find(aftermath->deaths, ending->pid, ending->signal) : NULL;
    for (size_t steps = 0; death && death->echo_of && steps < aftermath->deaths->list.count; steps++)
        death = death->echo_of;
    return death && death->forgiven;
}

static int choose_status(const struct aftermath *aftermath, enum exit_status own)
{
    const struct job_outcome *outcome = &aftermath->step->outcome;
    const struct ending *ending = aftermath->ending;
    /* Without a server, a core that cannot be explained is no reason to hide how the command ended. */
    bool own_counts = own == EXIT_NEW_CRASH ||
                      (aftermath->step->delivery.client && outcome->entries.counts[STANDING_ERROR]);
    bool waived = (aftermath->options.ignore_status && ending->ran &&
                   (!ending->signal || signal_dumps(ending->signal))) ||
                  (outcome->fail_on_new && died_of_known_crash(aftermath));
    return own_counts || waived || !ending->status ? (int)own : ending->status;
}

int aftermath_settle(struct step *step, struct deaths *deaths, const struct ending *ending,
                     struct aftermath_options options)
{
    struct aftermath aftermath = {step, deaths, ending, options};
    GUARD(arena_release) struct arena arena = {0};
    /* The command's own output may be going down a pipe, and is not ours to add to. */
    if (!step->outcome.json)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    deliver_cores(&aftermath);
    FOR_EACH (death, &deaths->list)
        report_coreless(&aftermath, death);
    tell_of_kills(&aftermath);
    if (ending->signal && !deaths_find(deaths, ending->pid, ending->signal))
        complain("%s ended the command", signal_name(&arena, ending->signal));
    if (deaths->uncounted)
        fail(&aftermath, arena_format(&arena, "only the first %d crashes were kept", MOST_DEATHS));
    enum exit_status own = job_outcome_finish(&step->outcome);
    size_t left = deaths_tidy(deaths);
    if (left)
        complain("%zu core%s in %s", left, left == 1 ? " is" : "s are", deaths->folder);
    return choose_status(&aftermath, own);
}
