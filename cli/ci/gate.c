#include "cli/ci/gate.h"

#include "ci/job.h"
#include "cli/flags/values.h"
#include "schema/crashes/crashes.h"

void ingest_gate_release(struct ingest_gate *gate)
{
    job_outcome_release(&gate->outcome);
    vector_release(&gate->crashes);
}

static void note_crash(void *context, UNUSED const struct record *record, const struct put_result *put)
{
    if (put->crash)
        *vector_add(&((struct ingest_gate *)context)->crashes) = put->crash;
}

bool flag_ingest_gate(const struct invocation *call, struct reading_options *options,
                      struct selection *selection, struct ingest_gate *gate)
{
    static const char *const UNFIT[] = {"watch", "dry-run", "queue"};
    const char *given = gate_flag_given(call);
    if (!(gate->asked_for = given))
        return true;
    for (size_t i = 0; i < COUNT_OF(UNFIT); i++)
        if (!flag_excludes(call, UNFIT[i], given))
            return false;
    if (!flag_job_outcome(call, &gate->outcome))
        return false;
    gate->outcome.only_news = true;
    job_add_labels(&options->flags);
    /* A retried step must not pass because its cores have been read before. */
    selection->again = true;
    selection->stored = note_crash;
    selection->context = gate;
    return true;
}

enum exit_status ingest_gate_finish(struct ingest_gate *gate, struct store *store,
                                    const struct classifier *classifier, enum exit_status status)
{
    struct job_outcome *outcome = &gate->outcome;
    struct error error;
    if (!gate->asked_for)
        return status;
    vector_sort(&gate->crashes, by_leading_key);
    FOR_EACH (crash, &gate->crashes) {
        if ((crash == gate->crashes.items || crash[-1] != *crash) &&
            !judge_stored(store, classifier_rules(classifier), *crash, &outcome->baseline, job_outcome_crash,
                          outcome, &error)) {
            job_outcome_error(outcome, error.message);
            break;
        }
    }
    if (status != EXIT_DONE)
        job_outcome_error(outcome, "some inputs were not stored, and so not judged");
    return job_outcome_finish(outcome);
}
