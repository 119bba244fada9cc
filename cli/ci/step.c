#include "cli/ci/step.h"

#include "base/text.h"
#include "cli/reading/progress.h"
#include "cli/terminal.h"
#include "ingest/ci/job.h"

#include <inttypes.h>

void step_release(struct step *step)
{
    reading_options_release(&step->reading);
    job_outcome_release(&step->outcome);
    ruleset_free(step->delivery.ruleset);
    client_free(step->delivery.client);
    vector_release(&step->delivery.expected);
}

static void show(void *context, const struct judgement *judgement, const char *source __attribute__((unused)))
{
    job_outcome_crash(context, judgement);
}

static const char *misuse_of(const struct invocation *call, const struct step *step)
{
    FOR_EACH (pattern, &step->delivery.expected) {
        GUARD(json_decref) json_t *text = json_string(*pattern);
        if (!**pattern || !text)
            return "--expect needs a pattern, in UTF-8";
    }
    if (step->delivery.full && step->delivery.no_specimens)
        return "--full and --no-specimens do not go together";
    if (!flag_server(call) && (step->outcome.fail_on_new || step->outcome.baseline.count))
        return "the gate needs --server URL; without a server, use --keep DIR and then 'ingest DIR "
               "--fail-on-new'";
    return NULL;
}

enum exit_status step_begin(const struct invocation *call, bool needs_server, struct step *step)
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
    if (misuse_of(call, step))
        return usage_error(call, "%s", misuse_of(call, step));
    step->outcome.ruleset = step->delivery.ruleset = load_rules(call, &error);
    return step->outcome.ruleset ? EXIT_DONE : command_failed(&error);
}

void step_deliver(struct step *step, const text_list *sources)
{
    struct delivery_tally sent = deliver(&step->delivery, sources);
    if (sent.crashes)
        complain("sent %" PRId64 " crash%s and %" PRId64 " binar%s (%s) to %s", sent.crashes,
                 sent.crashes == 1 ? "" : "es", sent.binaries, sent.binaries == 1 ? "y" : "ies",
                 size_text(sent.binary_bytes).text, client_url(step->delivery.client));
}
