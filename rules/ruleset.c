#include "rules/ruleset.h"

#include "base/buffer.h"
#include "base/encoding.h"
#include "base/text.h"
#include "rules/engine/matcher.h"
#include "rules/engine/signature.h"
#include "rules/hangs/hang.h"

struct ruleset {
    struct arena arena;
    rule_list rules;
    struct frame_lists lists;
    struct matcher *matcher;
    char fingerprint[SHA256_TEXT_SIZE];
};

static int by_rank(const void *a, const void *b)
{
    const struct rule *first = a, *second = b;
    if (first->is_tag != second->is_tag)
        return COMPARE(first->is_tag, second->is_tag);
    return first->priority != second->priority ? COMPARE(first->priority, second->priority)
                                               : strcmp(first->name, second->name);
}

static bool read_files(struct ruleset *ruleset, const struct rule_files *files, struct error *error)
{
    FOR_EACH (file, files) {
        bool is_read = text_ends_with(file->path, ".list")
                           ? frame_lists_add(&ruleset->lists, file, error)
                           : rule_parse(file, &ruleset->arena, vector_add(&ruleset->rules), error);
        if (!is_read)
            return false;
    }
    vector_sort(&ruleset->rules, by_rank);
    return true;
}

static bool check_names(const struct ruleset *ruleset, struct error *error)
{
    FOR_EACH (each, &ruleset->rules) {
        const struct parsed_rule *first = (const void *)ruleset_find(ruleset, each->rule.name);
        if (first != each)
            return failure(error, "%s:1: has the same name as %s; a label and a tag cannot share one",
                           each->shown, first->shown);
        if (each->rule.see_also && !ruleset_find(ruleset, each->rule.see_also))
            return failure(error, "%s:%zu: see-also: no rule is named '%s'", each->shown, each->see_also_line,
                           each->rule.see_also);
    }
    return true;
}

static void take_fingerprint(struct ruleset *ruleset)
{
    GUARD(buffer_release) struct buffer text = {.limit = GIB};
    buffer_printf(&text, "%d %zu\n", SIGNATURE_VERSION, signature_functions(&ruleset->lists));
    FOR_EACH (each, &ruleset->rules) {
        const struct rule *rule = &each->rule;
        buffer_printf(&text, "%d %s\n%s\n%s\r", rule->is_tag, rule->name,
                      rule->signature ? rule->signature : "", rule->when);
    }
    FOR_EACH (pattern, &ruleset->lists.patterns)
        buffer_printf(&text, "%d %d %d %s\n", pattern->role, pattern->subject, pattern->is_fatal,
                      pattern->glob);
    sha256_hex(text.data, text.size, ruleset->fingerprint);
}

struct ruleset *ruleset_compile(const struct rule_files *own, struct error *error)
{
    GUARD(rule_files_release) struct rule_files files = {0};
    rule_files_add_built_in(&files);
    FOR_EACH (file, own)
        rule_files_add(&files, file);
    GUARD(ruleset_free) struct ruleset *ruleset = NEW(struct ruleset);
    if (!read_files(ruleset, &files, error) || !check_names(ruleset, error) ||
        !(ruleset->matcher = matcher_new(&ruleset->rules, error)))
        return NULL;
    take_fingerprint(ruleset);
    /* A condition that fails on every record is refused now, and not at the first crash. */
    return matcher_run(ruleset->matcher, &(struct record){0}, error) ? TAKE(ruleset) : NULL;
}

struct ruleset *ruleset_load(const text_list *folders, struct error *error)
{
    GUARD(rule_files_release) struct rule_files own = {0};
    return rule_files_add_folders(&own, folders, error) ? ruleset_compile(&own, error) : NULL;
}

void ruleset_free(struct ruleset *ruleset)
{
    if (!ruleset)
        return;
    matcher_free(ruleset->matcher);
    vector_release(&ruleset->rules);
    frame_lists_release(&ruleset->lists);
    arena_release(&ruleset->arena);
    free(ruleset);
}

static bool classify(struct ruleset *ruleset, struct record *record, struct error *error)
{
    struct site site = site_of(record, &ruleset->lists, signature_functions(&ruleset->lists));
    record->symbol = site.functions[0];
    record->symbol_module = site.module;
    const bool *matched = matcher_run(ruleset->matcher, record, error);
    if (!matched)
        return failure_within(error, "crash %s", record->id ? record->id : "without an id");

    const struct rule *fixing = NULL; /* a tag is more particular than a label */
    record->label = "other";
    record->tags.count = 0;
    for (size_t i = 0; i < ruleset->rules.count; i++) {
        const struct rule *rule = &ruleset->rules.items[i].rule;
        if (!matched[i])
            continue;
        *(rule->is_tag ? vector_add(&record->tags) : &record->label) = arena_copy(&record->arena, rule->name);
        if (rule->signature && (!fixing || !fixing->is_tag))
            fixing = rule;
    }
    record->signature = fixing ? arena_copy(&record->arena, fixing->signature) : signature_of(record, &site);
    return true;
}

/* The label says whether a crash is a hang, and a hang has another symbol, which a tag may test. */
bool ruleset_classify(struct ruleset *ruleset, struct record *record, struct error *error)
{
    record->label = NULL;
    if (!classify(ruleset, record, error))
        return false;
    return !hang_of(record).count || classify(ruleset, record, error);
}

bool ruleset_reads(const struct ruleset *ruleset, const char *field)
{
    /* They tell the crashes of one bug apart, so a signature never holds them. */
    static const char *const ONLY_IN_CONDITIONS[] = {
        "id",         "source",        "core_size", "time",           "host",        "cpu",    "cpu_model",
        "time_from",  "host_from",     "cpu_from",  "cpu_model_from", "pid",         "tid",    "thread_count",
        "sender_pid", "fault_address", "target",    "culprit",        "traceparent", "labels", NULL};
    return !text_among(field, ONLY_IN_CONDITIONS) || ruleset_tests(ruleset, field);
}

void ruleset_judge_frames(struct ruleset *ruleset, struct record *record)
{
    site_of(record, &ruleset->lists, signature_functions(&ruleset->lists));
}

size_t ruleset_functions(struct ruleset *ruleset, struct record *record, const char **names, size_t most)
{
    struct site site = site_of(record, &ruleset->lists, most);
    memcpy(names, site.functions, site.count * sizeof *names);
    ruleset_judge_frames(ruleset, record);
    return site.count;
}

const char *ruleset_longer_signature(struct ruleset *ruleset, struct record *record, size_t more)
{
    size_t usual = signature_functions(&ruleset->lists);
    struct site site = site_of(record, &ruleset->lists, usual);
    if (!text_equal(signature_of(record, &site), record->signature))
        return record->signature;
    site = site_of(record, &ruleset->lists, usual + more);
    return signature_of(record, &site);
}

bool ruleset_tests(const struct ruleset *ruleset, const char *column)
{
    return matcher_reads(ruleset->matcher, column);
}

const struct rule *ruleset_find(const struct ruleset *ruleset, const char *name)
{
    FOR_EACH (each, &ruleset->rules)
        if (text_equal(each->rule.name, name))
            return &each->rule;
    return NULL;
}

const struct rule *ruleset_at(const struct ruleset *ruleset, size_t index)
{
    return index < ruleset->rules.count ? &ruleset->rules.items[index].rule : NULL;
}

const char *ruleset_fingerprint(const struct ruleset *ruleset)
{
    return ruleset->fingerprint;
}
