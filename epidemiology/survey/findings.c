/* What the whole population says, in the order in which someone on call would want to hear it. */
#include "epidemiology/survey/survey.h"

#include "base/text.h"
#include "rules/ruleset.h"

#include <inttypes.h>

enum { MOST_REFERENCES = 20, MOST_MACHINES = 10, MOST_SPLITS = 5, MOST_OF_A_KIND = 3 };

static const char *const CLUSTER_FINDINGS[] = {"known-issue", "onset", "factor", "fleet-wide", NULL};

json_t *finding_new(const char *kind, const char *title, const char *text)
{
    return json_pack("{ss so so s[] s[] s[]}", "kind", kind, "title", text_json(title), "text",
                     text_json(text), "clusters", "labels", "hosts");
}

void finding_refer(json_t *finding, const char *list, const char *name)
{
    json_t *names = json_object_get(finding, list);
    if (!name || json_array_size(names) == MOST_REFERENCES)
        return;
    for (size_t i = 0; i < json_array_size(names); i++)
        if (text_equal(json_string_value(json_array_get(names, i)), name))
            return;
    json_array_append_new(names, text_json(name));
}

static void refer_to_machine(json_t *finding, const struct verdicts *verdicts,
                             const struct assessment *assessment)
{
    FOR_EACH (life, &assessment->machine->lives)
        if (verdict_of(verdicts, *life) != VERDICT_OK)
            finding_refer(finding, "hosts", (*life)->name);
    FOR_EACH (site, &assessment->sites)
        if (site->counts[TEST_HARDWARE])
            finding_refer(finding, "labels", site->episode->type->group[BY_LABEL]->name);
}

static json_t *describe_machine(const struct verdicts *verdicts, const struct assessment *assessment)
{
    GUARD(buffer_release) struct buffer title = {.limit = MIB};
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    buffer_printf(&title, "%s %s is probably faulty",
                  assessment->machine->physical ? "Physical host" : "Host", assessment->machine->name);
    if (assessment->cpu >= 0)
        buffer_printf(&title, ", at logical CPU %d", assessment->cpu);
    tell_suspicion(&text, assessment);
    json_t *finding = finding_new("hardware", buffer_text(&title), buffer_text(&text));
    refer_to_machine(finding, verdicts, assessment);
    return finding;
}

static json_t *describe_succession(const struct verdicts *verdicts, const struct succession *succession)
{
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    size_t count = succession->members.count;
    const struct assessment *first = succession->members.items[0];
    GUARD(free)
    char *title = must_format("One faulty physical host is probably behind %zu short-lived hosts%s%s", count,
                              *succession->place ? " in " : "", succession->place);
    json_t *finding = finding_new("hardware", title, "");
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&text, "%s%s", list_joint(i, count), succession->members.items[i]->machine->name);
        refer_to_machine(finding, verdicts, succession->members.items[i]);
    }
    buffer_printf(&text,
                  " followed each other without overlapping. Between them they have %u crash sites that the "
                  "rest of the fleet hardly sees, with a mechanism that points to hardware (",
                  succession->sites);
    json_t *labels = json_object_get(finding, "labels");
    for (size_t i = 0; i < json_array_size(labels); i++)
        buffer_printf(&text, "%s%s", i ? ", " : "", json_string_value(json_array_get(labels, i)));
    buffer_append_text(&text, ")");
    if (first->tests[TEST_HARDWARE].since != NO_TIME)
        buffer_printf(&text, ", since %s", date_of(first->tests[TEST_HARDWARE].since).text);
    buffer_append_text(&text,
                       ". A bug breaks the same code in many places; this breaks unrelated code in one.");
    tell_next_step(&text, first, VERDICT_SUSPECT);
    json_object_set_new(finding, "text", text_json(buffer_text(&text)));
    return finding;
}

static int by_p(const void *first, const void *second)
{
    const struct assessment *a = *(const struct assessment *const *)first,
                            *b = *(const struct assessment *const *)second;
    return a->p != b->p ? COMPARE(a->p, b->p) : COMPARE(a, b);
}

static void add_hardware(json_t *findings, const struct verdicts *verdicts)
{
    GUARD(vector_release) VECTOR(const struct assessment *) suspects = {0};
    GUARD(map_release) struct map told = {0};
    FOR_EACH (assessment, verdicts)
        if (assessment->verdict == VERDICT_SUSPECT)
            *vector_add(&suspects) = assessment;
    vector_sort(&suspects, by_p);
    FOR_EACH (suspect, &suspects) {
        struct succession *succession = (*suspect)->succession;
        const void *subject = succession ? (const void *)succession : *suspect;
        size_t before = told.count;
        map_add(&told, &subject, sizeof subject);
        if (told.count > before && before < MOST_MACHINES)
            json_array_append_new(findings, succession ? describe_succession(verdicts, succession)
                                                       : describe_machine(verdicts, *suspect));
    }
}

/* The rule that gathers a known issue under this signature, or NULL. */
static const struct rule *rule_behind(const struct ruleset *rules, const char *signature)
{
    const struct rule *rule;
    for (size_t i = 0; (rule = ruleset_at(rules, i)) && !text_equal(rule->signature, signature);)
        i++;
    return rule;
}

static const char *kind_of(const json_t *cluster, const struct rule *rule)
{
    const char *pattern = json_member_text(cluster, "pattern");
    if (rule)
        return "known-issue";
    /* What happens on one host is for that host's verdict to tell. */
    bool follows_counter = json_member_text(json_array_get(json_object_get(cluster, "factors"), 0), "title");
    if (text_equal(pattern, "hardware") || (member_number(cluster, "hosts") == 1 && !follows_counter))
        return NULL;
    return json_member_text(cluster, "onset") && !text_equal(pattern, "factor") ? "onset" : pattern;
}

static void write_title(struct buffer *title, const char *kind, const json_t *cluster)
{
    const char *symbol = json_member_text(cluster, "symbol");
    if (text_equal(kind, "known-issue")) {
        buffer_printf(title, "A known issue: %s", json_member_text(cluster, "signature"));
        return;
    }
    buffer_printf(title, "%s%s%s ", json_member_text(cluster, "label"), symbol ? " in " : "",
                  symbol ? symbol : "");
    const json_t *factor = json_array_get(json_object_get(cluster, "factors"), 0);
    if (text_equal(kind, "onset"))
        buffer_printf(title, "stepped up on %.10s", json_member_text(cluster, "onset"));
    else if (text_equal(kind, "factor") && json_member_text(factor, "title"))
        buffer_printf(title, "follows %s", json_member_text(factor, "title"));
    else if (text_equal(kind, "factor"))
        buffer_printf(title, "goes with %s %s", json_member_text(factor, "dimension"),
                      json_member_text(factor, "value"));
    else
        buffer_append_text(title, "is a fleet-wide bug");
}

static void add_clusters(json_t *findings, const struct ruleset *rules, json_t *clusters, const char *kind)
{
    size_t index, added = 0;
    json_t *cluster;
    json_array_foreach (clusters, index, cluster) {
        const struct rule *rule = rule_behind(rules, json_member_text(cluster, "signature"));
        if (!text_equal(kind_of(cluster, rule), kind) || added++ >= MOST_OF_A_KIND)
            continue;
        GUARD(buffer_release) struct buffer title = {.limit = MIB};
        GUARD(buffer_release) struct buffer text = {.limit = MIB};
        write_title(&title, kind, cluster);
        add_sentence(&text, "%s", rule ? rule->summary : "");
        add_sentence(&text, "%s", json_member_text(cluster, "finding"));
        if (rule && *rule->advice)
            add_sentence(&text, "%s", rule->advice);
        json_t *finding = finding_new(kind, buffer_text(&title), buffer_text(&text));
        finding_refer(finding, "clusters", json_member_text(cluster, "id"));
        finding_refer(finding, "labels", json_member_text(cluster, "label"));
        json_array_append_new(findings, finding);
    }
}

static json_t *baseline_note(const struct population *population)
{
    uint64_t unlisted = population->placed - population->listed;
    if (population->by_inventory && unlisted)
        return json_sprintf("Rates are set against the inventory's hosts and hours; it does not cover %s.",
                            counted(unlisted, "crash").text);
    if (population->by_inventory)
        return json_string("Rates are set against the inventory's hosts and hours.");
    FOR_EACH (life, &population->lives)
        if ((*life)->listed)
            return json_sprintf(
                "Rates are set against the other crashes, because the inventory covers only %" PRIu64
                " of %s.",
                population->listed, counted(population->crash_count, "crash").text);
    return json_string(
        "Rates are set against the other crashes; 'epicore import hosts' gives a better baseline.");
}

static json_t *crashes_by_program(const struct population *population)
{
    json_t *programs = json_object();
    FOR_EACH (episode, &population->episodes)
        if (episode->build->program)
            count_member(programs, episode->build->program->value, episode->crashes);
    return programs;
}

json_t *describe_overview(const struct survey *survey, const struct ruleset *rules, json_t *splits,
                          json_t *clusters)
{
    const struct population *population = survey->population;
    json_t *findings = json_array();
    const char *symbol;
    json_t *split;
    json_object_foreach (splits, symbol, split)
        if (json_array_size(findings) < MOST_SPLITS)
            json_array_append(findings, split);
    add_hardware(findings, survey->verdicts);
    for (const char *const *kind = CLUSTER_FINDINGS; *kind; kind++)
        add_clusters(findings, rules, clusters, *kind);

    json_int_t with[VERDICT_SUSPECT + 1] = {0};
    FOR_EACH (life, &population->lives)
        with[verdict_of(survey->verdicts, *life)]++;
    return object_of((const struct json_member[]){
        {"as_of", time_json(time_now() / SECOND * SECOND)},
        {"baseline", json_string(baseline_name(population->by_inventory))},
        {"baseline_note", baseline_note(population)},
        {"crashes", json_integer((json_int_t)population->crash_count)},
        {"hosts", json_integer((json_int_t)population->lives.count)},
        {"in_ci", json_integer((json_int_t)population->in_ci)},
        {"programs", crashes_by_program(population)},
        {"suspects", json_integer(with[VERDICT_SUSPECT])},
        {"watched", json_integer(with[VERDICT_WATCH])},
        {"too_little_data", json_boolean(survey->verdicts->too_little_data)},
        {"findings", findings},
        {0},
    });
}
