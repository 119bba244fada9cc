#include "cli/ci/step.h"

#include "base/size.h"
#include "ci/job.h"
#include "cli/output/progress.h"
#include "cli/output/terminal.h"
#include "epidemiology/words.h"

void step_release(struct ci_step *step)
{
    reading_options_release(&step->reading);
    job_outcome_release(&step->outcome);
    ruleset_free(step->delivery.ruleset);
    client_free(step->delivery.client);
    vector_release(&step->delivery.expected);
}

static void show(void *context, const struct ci_judgement *judgement, UNUSED const char *source)
{
    job_outcome_crash(context, judgement);
}

static bool check_usage(const struct invocation *call, const struct ci_step *step)
{
    FOR_EACH (pattern, &step->delivery.expected) {
        GUARD(json_decref) json_t *text = json_string(*pattern);
        if (!**pattern || !text)
            return refuse_value(call, "expect", *pattern, "a pattern, in UTF-8");
    }
    if (!flag_server(call) && (step->outcome.fail_on_new || step->outcome.baseline.count))
        return refuse(call,
                      "--%s needs --server URL; without a server, use --keep DIR and then 'epicore ingest "
                      "DIR --fail-on-new'",
                      step->outcome.fail_on_new ? "fail-on-new" : "baseline");
    return flag_excludes(call, "full", "no-specimens");
}

enum exit_status step_begin(const struct invocation *call, bool needs_server, struct ci_step *step)
{
    struct error error;
    if (!flag_reading_options(call, &step->reading) || !flag_job_outcome(call, &step->outcome))
        return EXIT_USAGE;
    step->in_ci = job_add_labels(&step->reading.flags);
    step->delivery = (struct delivery_options){&step->reading,
                                               .baseline = step->outcome.baseline,
                                               .expected = flag_texts(call, "expect"),
                                               .full = flag_given(call, "full"),
                                               .no_specimens = flag_given(call, "no-specimens"),
                                               .show = show,
                                               .fail = job_outcome_error,
                                               .warn = progress_warn,
                                               .context = &step->outcome};
    if ((needs_server || flag_server(call)) && !(step->delivery.client = flag_client(call, NULL)))
        return EXIT_USAGE;
    if (!check_usage(call, step))
        return EXIT_USAGE;
    step->outcome.ruleset = step->delivery.ruleset = load_rules(call, &error);
    return step->outcome.ruleset ? EXIT_DONE : command_failed(&error);
}

void step_tell_sent(const struct ci_step *step, struct delivery_tally sent)
{
    if (sent.crashes)
        complain("sent %s and %s %s (%s) to %s", counted(sent.crashes, "crash").text,
                 in_thousands(sent.binaries).text, sent.binaries == 1 ? "binary" : "binaries",
                 size_text(sent.binary_bytes).text, client_url(step->delivery.client));
}
