#include "cli/flags/rules.h"

#include "cli/flags/reading.h"
#include "cli/output/terminal.h"
#include "epidemiology/words.h"
#include "ingest/runs/reanalyze.h"
#include "triage/regroup.h"

struct ruleset *load_rules(const struct invocation *call, struct error *error)
{
    GUARD(vector_release) text_list folders = flag_texts(call, "rules");
    return ruleset_load(&folders, error);
}

bool finish_upgrade(const struct invocation *call, struct store *store, struct classifier *classifier,
                    struct error *error)
{
    GUARD(reading_options_release) struct reading_options options;
    struct ingest_tally tally = {0};
    if (!flag_reading_options(call, &options))
        return failure(error, "the stored specimens cannot be analyzed with these options");
    if (!regroup_resume(store, error) || !reanalyze_outdated(&options, store, classifier, &tally, error))
        return false;
    if (tally.improved)
        complain("after the upgrade, stored specimens improved %s",
                 counted((uint64_t)tally.improved, "crash").text);
    return true;
}

struct classifier *open_classifier(const struct invocation *call, struct store *store, struct error *error)
{
    GUARD(vector_release) text_list folders = flag_texts(call, "rules");
    GUARD(classifier_free) struct classifier *classifier = classifier_open(store, &folders, error);
    struct reclassification done =
        classifier ? classifier_reclassified(classifier) : (struct reclassification){0};
    if (done.crashes)
        complain("the rules have changed, so the stored crashes were classified again: %s of %s changed",
                 in_thousands(done.changed).text, in_thousands(done.crashes).text);
    return classifier && finish_upgrade(call, store, classifier, error) ? TAKE(classifier) : NULL;
}
