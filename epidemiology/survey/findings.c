/* What the whole population says, in the order in which someone on call would want to hear it. */
#include "epidemiology/survey/survey.h"

#include "base/text.h"
#include "rules/ruleset.h"

#include <inttypes.h>

enum { MOST_OF_A_KIND = 3 };

/* The rule that gathers a known issue under this signature, or NULL. */
static const struct rule *rule_behind(const struct ruleset *rules, const char *signature)
{
    const struct rule *rule;
    for (size_t i = 0; (rule = ruleset_at(rules, i)) && !text_equal(rule->signature, signature);)
        i++;
    return rule;
}

/* FINDING_KINDS if there is nothing to tell. */
static enum finding_kind kind_of(const struct cohort_summary *cluster, const struct rule *rule)
{
    if (rule)
        return FINDING_KNOWN_ISSUE;
    /* What happens on one host is for that host's verdict to tell. */
    bool follows_counter = cluster->factors.count && cluster->factors.items->baseline == BASELINE_SAME_HOST;
    if (cluster->pattern == PATTERN_HARDWARE || (cluster->hosts == 1 && !follows_counter))
        return FINDING_KINDS;
    if (cluster->pattern == PATTERN_FACTOR)
        return FINDING_FACTOR;
    if (cluster->onset != NO_TIME)
        return FINDING_ONSET;
    return cluster->pattern == PATTERN_FLEET_WIDE ? FINDING_FLEET_WIDE : FINDING_KINDS;
}

static const char *title_of(enum finding_kind kind, const struct cohort_summary *cluster, struct arena *arena)
{
    const struct factor_summary *factor = cluster->factors.items;
    const char *subject =
        cluster->symbol ? arena_format(arena, "%s in %s", cluster->label, cluster->symbol) : cluster->label;
    if (kind == FINDING_KNOWN_ISSUE)
        return arena_format(arena, "A known issue: %s", cluster->signature);
    if (kind == FINDING_ONSET)
        return arena_format(arena, "%s stepped up on %s", subject, date_of(cluster->onset).text);
    if (kind == FINDING_FLEET_WIDE)
        return arena_format(arena, "%s is a fleet-wide bug", subject);
    if (factor->title)
        return arena_format(arena, "%s follows %s", subject, factor->title);
    return arena_format(arena, "%s goes with %s %s", subject, factor->dimension, factor->value);
}

static void add_clusters(finding_list *findings, const struct ruleset *rules, const summary_list *clusters,
                         enum finding_kind kind, struct arena *arena)
{
    size_t added = 0;
    FOR_EACH (cluster, clusters) {
        const struct rule *rule = rule_behind(rules, cluster->signature);
        if (kind_of(cluster, rule) != kind || added++ >= MOST_OF_A_KIND)
            continue;
        GUARD(buffer_release) struct buffer text = {.limit = MIB};
        add_sentence(&text, "%s", rule ? rule->summary : "");
        add_sentence(&text, "%s", cluster->finding);
        if (rule && *rule->advice)
            add_sentence(&text, "%s", rule->advice);
        *vector_add(findings) = (struct fleet_finding){
            kind, title_of(kind, cluster, arena), arena_copy(arena, buffer_text(&text)),
            .clusters = {{cluster->id}, 1}, .labels = {{cluster->label}, 1}};
    }
}

static const char *baseline_note(const struct population *population, struct arena *arena)
{
    uint64_t unlisted = population->placed - population->listed;
    if (population->by_inventory && unlisted)
        return arena_format(arena,
                            "Rates are set against the inventory's hosts and hours; it does not cover %s.",
                            counted(unlisted, "crash").text);
    if (population->by_inventory)
        return "Rates are set against the inventory's hosts and hours.";
    FOR_EACH (life, &population->lives)
        if ((*life)->listed)
            return arena_format(
                arena,
                "Rates are set against the other crashes, because the inventory covers only %" PRIu64
                " of %s.",
                population->listed, counted(population->crash_count, "crash").text);
    return "Rates are set against the other crashes; 'epicore import hosts' gives a better baseline.";
}

void describe_overview(struct overview *overview, const struct survey *survey, const struct ruleset *rules,
                       const summary_list *clusters, struct arena *arena)
{
    const struct population *population = survey->population;
    add_hardware_findings(&overview->findings, survey->verdicts, arena);
    for (enum finding_kind kind = FINDING_KNOWN_ISSUE; kind < FINDING_KINDS; kind++)
        add_clusters(&overview->findings, rules, clusters, kind, arena);
    FOR_EACH (life, &population->lives) {
        enum verdict verdict = verdict_of(survey->verdicts, *life);
        overview->suspects += verdict == VERDICT_SUSPECT;
        overview->watched += verdict == VERDICT_WATCH;
    }
    overview->as_of = time_now() / SECOND * SECOND;
    overview->baseline = population->by_inventory ? BASELINE_INVENTORY : BASELINE_OTHER_CRASHES;
    overview->baseline_note = baseline_note(population, arena);
    overview->crashes = (int64_t)population->crash_count;
    overview->hosts = (int64_t)population->lives.count;
    overview->in_ci = (int64_t)population->in_ci;
    overview->too_little_data = survey->verdicts->too_little_data;
}
