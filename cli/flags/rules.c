#include "cli/flags/rules.h"

#include "cli/output/terminal.h"
#include "epidemiology/words.h"

struct ruleset *load_rules(const struct invocation *call, struct error *error)
{
    GUARD(vector_release) text_list folders = flag_texts(call, "rules");
    return ruleset_load(&folders, error);
}

struct classifier *open_classifier(const struct invocation *call, struct store *store, struct error *error)
{
    GUARD(vector_release) text_list folders = flag_texts(call, "rules");
    struct classifier *classifier = classifier_open(store, &folders, error);
    struct reclassification done =
        classifier ? classifier_reclassified(classifier) : (struct reclassification){0};
    if (done.crashes)
        complain("the rules have changed, so the stored crashes were classified again: %s of %s changed",
                 in_thousands(done.changed).text, in_thousands(done.crashes).text);
    return classifier;
}
