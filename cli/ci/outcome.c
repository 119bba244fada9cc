#include "cli/ci/outcome.h"

#include "base/system/file.h"
#include "base/text.h"
#include "ci/report/junit.h"
#include "ci/report/markdown.h"
#include "cli/output/explain.h"
#include "cli/output/progress.h"
#include "cli/output/streams.h"
#include "cli/output/terminal.h"
#include "record/disclosure.h"
#include "record/json.h"

#include <inttypes.h>
#include <unistd.h>

void job_outcome_release(struct job_outcome *outcome)
{
    vector_release(&outcome->baseline);
    job_entries_release(&outcome->entries);
}

const char *gate_flag_given(const struct invocation *call)
{
    for (const struct flag *flag = (const struct flag[]){GATE_FLAGS, {0}}; flag->name; flag++)
        if (flag_given(call, flag->name))
            return flag->name;
    return NULL;
}

/* Better to hear of it now than after an hour of tests. */
static bool prepare_file(const char *path, struct error *error)
{
    if (!path)
        return true;
    GUARD(free) char *folder = must_format("%.*s.", (int)(path_base_name(path) - path), path);
    struct stat status;
    bool exists = !stat(path, &status);
    if (!*path_base_name(path) || (exists && S_ISDIR(status.st_mode)))
        return failure(error, "'%s' is not the name of a file", path);
    return folder_create(folder, error) &&
           (!access(exists ? path : folder, W_OK) || failure_errno(error, "cannot write %s", path));
}

bool flag_job_outcome(const struct invocation *call, struct job_outcome *outcome)
{
    struct error error;
    *outcome = (struct job_outcome){flag_given(call, "fail-on-new"), call->json, flag_texts(call, "baseline"),
                                    flag_text(call, "junit"), flag_text(call, "summary")};
    if (!baseline_check(&outcome->baseline, &error))
        return refuse(call, "--baseline: %s", error.message);
    return (prepare_file(outcome->junit, &error) || refuse(call, "--junit: %s", error.message)) &&
           (prepare_file(outcome->summary, &error) || refuse(call, "--summary: %s", error.message));
}

static void print_as_json(const struct ci_judgement *judgement)
{
    json_t *object = record_to_json(judgement->record);
    json_object_update_new(object, json_pack("{ss? ss? ss? ss? ss? ss?}", "gate", judgement_name(judgement),
                                             "doubt", doubt_name(doubt_of(judgement->record)), "expected_by",
                                             judgement->excuse, "cluster_id", judgement->cluster_id,
                                             "cluster_url", judgement->cluster_url, "url", judgement->url));
    print_json(object);
}

static void print_title(const struct job_entry *entry, int64_t pid, const char *remark)
{
    set_style(stdout, entry->standing < STANDING_KNOWN ? STYLE_ALERT : STYLE_PLAIN);
    print_safe(stdout, "%s: %s", standing_name(entry->standing), entry->title);
    set_style(stdout, STYLE_PLAIN);
    if (pid)
        print_safe(stdout, "  (%s, pid %" PRId64 "%s)", entry->program ?: "?", pid, remark);
    putchar('\n');
}

static void print_crash(const struct job_outcome *outcome, const struct ci_judgement *judgement,
                        const struct job_entry *entry, bool is_first)
{
    const struct record *record = judgement->record;
    if (is_first && entry->standing == STANDING_UNJUDGED && outcome->ruleset) {
        putchar('\n');
        explain_crash(record, outcome->ruleset, false);
        putchar('\n');
        return;
    }
    print_title(entry, record->pid.value, is_first || judgement->excuse ? "" : ", as above");
    if (!is_first || judgement->excuse)
        return;
    print_safe(stdout, "  - %s\n", entry->verdict);
    fputs(entry->stack, stdout);
    FOR_EACH (problem, &record->problems)
        print_safe(stdout, "  - %s\n", *problem);
    if (entry->url || entry->cluster_id)
        print_safe(stdout, "  cluster %s\n", entry->url ?: entry->cluster_id);
    putchar('\n');
}

void job_outcome_crash(void *context, const struct ci_judgement *whole)
{
    struct job_outcome *outcome = context;
    GUARD(arena_release) struct arena arena = {0};
    /* A job's output is read by many, and no CI masks a secret that is spelled in hex. */
    struct ci_judgement shown = *whole, *judgement = &shown;
    shown.record = record_disclosed(&arena, whole->record, DISCLOSE_EVIDENCE);
    struct job_entry entry = entry_of_crash(&arena, judgement);
    bool is_first = job_entries_add(&outcome->entries, entry);
    if (outcome->only_news && entry.standing == STANDING_KNOWN)
        return;
    progress_clear();
    if (outcome->json)
        print_as_json(judgement);
    else
        print_crash(outcome, judgement, &entry, is_first);
    flush_output();
}

void job_outcome_error(void *context, const char *message)
{
    struct job_outcome *outcome = context;
    progress_warn(message);
    job_entries_add(&outcome->entries, (struct job_entry){STANDING_ERROR, message, message});
}

void job_outcome_coreless(void *context, const struct coreless *death)
{
    struct job_outcome *outcome = context;
    GUARD(arena_release) struct arena arena = {0};
    struct job_entry entry = entry_of_coreless(&arena, death);
    job_entries_add(&outcome->entries, entry);
    if (outcome->json) {
        print_json(json_pack("{sn so so? ss? ss ss? ss?}", "id", "program", json_of_bytes(death->program),
                             "pid", death->pid ? json_integer(death->pid) : NULL, "signal", death->signal,
                             "no_core", entry.verdict, "gate", death->excuse ? "expected" : NULL,
                             "expected_by", death->excuse));
    } else {
        print_title(&entry, death->pid, "");
        if (!death->excuse)
            print_safe(stdout, "  - %s\n", entry.verdict);
    }
    flush_output();
}

/* A step that had no crash has nothing to add to GitHub's page, unless it was asked to. */
static void write_files(struct job_outcome *outcome)
{
    struct error error;
    const char *summary = outcome->summary;
    if (!summary && outcome->entries.list.count)
        summary = getenv("GITHUB_STEP_SUMMARY");
    job_entries_sort(&outcome->entries);
    if (outcome->junit && !junit_write(&outcome->entries, outcome->junit, &error))
        job_outcome_error(outcome, error.message);
    if (!summary || !*summary || markdown_append(&outcome->entries, summary, &error))
        return;
    /* A container may have been given the variable but not the file. */
    if (outcome->summary)
        job_outcome_error(outcome, error.message);
    else
        complain("%s", error.message);
}

enum exit_status job_outcome_finish(struct job_outcome *outcome)
{
    const int64_t *counts = outcome->entries.counts;
    GUARD(buffer_release) struct buffer headline = {.limit = KIB};
    write_files(outcome);
    job_entries_headline(&outcome->entries, &headline);
    if (outcome->entries.list.count)
        complain("%s", buffer_text(&headline));
    if (outcome->fail_on_new &&
        (counts[STANDING_NEW] || counts[STANDING_REGRESSED] || counts[STANDING_UNCERTAIN]))
        return EXIT_NEW_CRASH;
    bool unjudged = counts[STANDING_NO_CORE] || counts[STANDING_LEAK];
    return counts[STANDING_ERROR] || (outcome->fail_on_new && unjudged) ? EXIT_FAILED : EXIT_DONE;
}
