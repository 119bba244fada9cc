#include "rules/classifier.h"

#include "base/text.h"
#include "rules/engine/files.h"
#include "rules/revision.h"
#include "schema/checkpoint.h"
#include "schema/draft.h"

#define START(name, ...) query_start(store, rules_assets, "classifier.sql:" name, __VA_ARGS__)

struct classifier {
    struct store *store;
    struct ruleset *ruleset;
    uint64_t epoch; /* of the store, when the rules were last seen to be its own */
    struct reclassification reclassified;
    struct map revised; /* for revise_older_crashes, within one epoch */
};

static bool classify(void *ruleset, struct record *record, struct error *error)
{
    return ruleset_classify(ruleset, record, error);
}

static const char *lengthen(void *ruleset, struct record *record, size_t more)
{
    return ruleset_longer_signature(ruleset, record, more);
}

struct judge ruleset_judge(struct ruleset *ruleset)
{
    return (struct judge){classify, ruleset, lengthen};
}

static bool read_files(struct store *store, struct rule_files *files, struct error *error)
{
    rule_files_release(files);
    struct query query = START("files");
    while (query_next(&query)) {
        GUARD(free)
        char *shown = must_format("%s: stored rule %s", store_path(store), column_text(&query, 0));
        rule_files_add(files, &(struct rule_file){column_text(&query, 0), shown, column_text(&query, 1)});
    }
    return query_finish(&query, error);
}

struct ruleset *ruleset_of_store(struct store *store, struct error *error)
{
    GUARD(rule_files_release) struct rule_files files = {0};
    return read_files(store, &files, error) ? ruleset_compile(&files, error) : NULL;
}

static bool remember_files(struct store *store, const struct rule_files *files, struct error *error)
{
    if (!store_run(store, rules_assets, "classifier.sql:forget_files", error))
        return false;
    FOR_EACH (file, files)
        if (!query_run(START("add_file", file->path, file->text), error))
            return false;
    return true;
}

static bool is_current(struct store *store, const struct ruleset *ruleset, int64_t *current,
                       struct error *error)
{
    return query_number(START("is_current", ruleset_fingerprint(ruleset)), current, error);
}

static bool reads(void *ruleset, const char *field)
{
    return ruleset_reads(ruleset, field);
}

/* A rule set is for one thread. */
struct ruleset_copies {
    struct ruleset *each[WIDEST_PARALLEL];
};

static void ruleset_copies_release_guard(struct ruleset_copies *copies)
{
    for (size_t i = 0; i < COUNT_OF(copies->each); i++)
        ruleset_free(copies->each[i]);
}

/* Leaves a transaction open. */
static bool classify_all(struct classifier *classifier, const struct rule_files *files, struct error *error)
{
    struct store *store = classifier->store;
    GUARD(ruleset_copies_release) struct ruleset_copies copies = {0};
    struct rejudging rejudging = {{ruleset_judge(classifier->ruleset)}, parallel_width(), reads};
    for (size_t i = 1; i < rejudging.threads; i++) {
        if (!(copies.each[i] = ruleset_compile(files, error)))
            return false;
        rejudging.judges[i] = ruleset_judge(copies.each[i]);
    }
    if (!store_commit(store, error) || !crashes_rejudge(store, &rejudging, &classifier->reclassified, error))
        return false;
    return query_run(START("forget_revisions"), error) &&
           query_run(START("set_current", ruleset_fingerprint(classifier->ruleset)), error);
}

/* Takes the write lock, and compiles `files`; which with `are_stored` it first reads from the store. */
static bool compile_rules(struct classifier *classifier, struct rule_files *files, bool are_stored,
                          int64_t *current, struct error *error)
{
    struct store *store = classifier->store;
    if (!store_begin(store, error) || (are_stored && !read_files(store, files, error)))
        return false;
    ruleset_free(classifier->ruleset);
    classifier->ruleset = ruleset_compile(files, error);
    return classifier->ruleset && is_current(store, classifier->ruleset, current, error);
}

static bool keep_rules(struct classifier *classifier, const struct rule_files *files, bool are_stored,
                       struct error *error)
{
    classifier->epoch = store_epoch(classifier->store);
    if (!are_stored && !remember_files(classifier->store, files, error))
        return false;
    return store_commit(classifier->store, error);
}

/* `folders` is NULL to keep the store's own files. */
static bool adopt_rules(struct classifier *classifier, const text_list *folders, bool always,
                        struct error *error)
{
    struct store *store = classifier->store;
    GUARD(rule_files_release) struct rule_files files = {0};
    int64_t current;
    if (!rule_files_add_folders(&files, folders, error) ||
        !compile_rules(classifier, &files, !folders, &current, error))
        return false;
    if (current && !always)
        return keep_rules(classifier, &files, !folders, error);

    /* The job that this waits for may be making the same change. */
    store_rollback(store);
    GUARD(store_end_job) struct store *job = store_begin_job(store, error);
    if (!job || !compile_rules(classifier, &files, !folders, &current, error))
        return false;
    GUARD(checkpointer_stop) struct store *helped = checkpointer_start(store);
    if ((always || !current) && !classify_all(classifier, &files, error))
        return false;
    return keep_rules(classifier, &files, !folders, error) && drafts_drop(store, error);
}

static struct classifier *classifier_new(struct store *store, const text_list *folders, bool always,
                                         struct error *error)
{
    GUARD(classifier_free) struct classifier *classifier = NEW(struct classifier);
    classifier->store = store;
    if (adopt_rules(classifier, folders, always, error))
        return TAKE(classifier);
    store_rollback(store);
    return NULL;
}

struct classifier *classifier_open(struct store *store, const text_list *folders, struct error *error)
{
    return classifier_new(store, folders && folders->count ? folders : NULL, false, error);
}

bool reclassify(struct store *store, const text_list *folders, bool built_in, struct reclassification *counts,
                struct error *error)
{
    GUARD(classifier_free)
    struct classifier *classifier =
        classifier_new(store, folders->count || built_in ? folders : NULL, true, error);
    if (classifier)
        *counts = classifier->reclassified;
    return classifier != NULL;
}

void classifier_free(struct classifier *classifier)
{
    if (!classifier)
        return;
    ruleset_free(classifier->ruleset);
    map_release(&classifier->revised);
    free(classifier);
}

/* Another process has written, and may have changed the rules. */
static bool follow_store(struct classifier *classifier, struct error *error)
{
    struct store *store = classifier->store;
    int64_t current;
    if (!is_current(store, classifier->ruleset, &current, error))
        return false;
    if (!current) {
        GUARD(ruleset_free) struct ruleset *theirs = ruleset_of_store(store, error);
        if (!theirs || !is_current(store, theirs, &current, error))
            return false;
        if (!current)
            return failure(
                error,
                "%s was reclassified by another version of epicore meanwhile; run one version at a time",
                store_path(store));
        ruleset_free(classifier->ruleset);
        classifier->ruleset = TAKE(theirs);
    }
    classifier->epoch = store_epoch(store);
    map_release(&classifier->revised);
    return true;
}

bool classifier_begin(struct classifier *classifier, struct error *error)
{
    if (!store_begin(classifier->store, error))
        return false;
    return classifier->epoch == store_epoch(classifier->store) || follow_store(classifier, error);
}

bool classifier_put_classified(struct classifier *classifier, struct record *record, const char *fingerprint,
                               enum put_mode mode, struct put_result *result, struct error *error)
{
    struct store *store = classifier->store;
    if (!classifier_begin(classifier, error))
        return false;
    struct ruleset *ruleset = classifier->ruleset;
    if (!text_equal(fingerprint, ruleset_fingerprint(ruleset)) && !ruleset_classify(ruleset, record, error))
        return false;
    if (!revise_older_crashes(store, ruleset, record, &classifier->revised, error))
        return false;
    struct judge judge = ruleset_judge(ruleset);
    judge.classified = record;
    return crash_put(store, record, mode, judge, result, error);
}

bool classifier_put(struct classifier *classifier, struct record *record, enum put_mode mode,
                    struct put_result *result, struct error *error)
{
    return classifier_put_classified(classifier, record, NULL, mode, result, error);
}

struct ruleset *classifier_rules(const struct classifier *classifier)
{
    return classifier->ruleset;
}

struct reclassification classifier_reclassified(const struct classifier *classifier)
{
    return classifier->reclassified;
}
