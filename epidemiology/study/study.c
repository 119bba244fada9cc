#include "epidemiology/study/study.h"

#include "base/text.h"
#include "epidemiology/study/slices.h"

enum { MOST_SLICES = 10, MOST_MACHINES = 3, MOST_NAMED = 5 };

/* A faulty machine has its share of ordinary bugs too, which is no news. */
static bool matters(const struct study *study, size_t episodes)
{
    return study->summary.split || 20 * episodes >= study->sample->cohort.count;
}

/* The finding names the hosts so far. `machine` is the name of what they run on, or NULL if that is inferred.
 */
static void add_one_machine(struct study *study, struct fleet_finding finding, const char *machine)
{
    struct arena *arena = &study->sample->arena;
    size_t count = finding.hosts.count, named = MIN(count, MOST_NAMED);
    if (count < 2 || study->findings.count >= MOST_MACHINES)
        return;
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    for (size_t i = 0; i < named; i++)
        buffer_printf(&text, "%s%s", list_joint(i, named + (count > named)), finding.hosts.items[i]);
    buffer_append_text(&text, count > named ? " and others" : "");
    if (machine)
        buffer_printf(&text, " are one machine: they ran on the physical host %s.", machine);
    else
        buffer_append_text(&text, " are probably one faulty machine, on which they followed each other.");
    finding.title = machine ? "Several of these hosts are one machine"
                            : "Several of these hosts are probably one machine";
    finding.text = arena_copy(arena, text.data);
    *vector_add(&study->findings) = finding;
}

/* In a fleet whose hosts are all guests, this is news only of a machine that is suspect or has most of them.
 */
static void find_physical_hosts(struct study *study)
{
    struct cohort cohort = study->sample->cohort;
    for (size_t start = 0, end = 0; start < cohort.count; start = end) {
        const struct machine *machine = cohort.items[start]->machine;
        struct fleet_finding finding = {FINDING_HARDWARE};
        bool suspect = false;
        for (; end < cohort.count && cohort.items[end]->machine == machine; end++) {
            suspect |= cohort.items[end]->on_suspect;
            refer_to(&finding.hosts, machine && machine->physical ? cohort.items[end]->life->name : NULL);
        }
        if (machine && ((suspect && matters(study, end - start)) || 2 * (end - start) > cohort.count))
            add_one_machine(study, finding, machine->name);
    }
}

/* A finding of the fleet that names several hosts without a physical one is of a succession. */
static bool find_successions(struct study *study, struct store *store, struct error *error)
{
    GUARD(json_decref) json_t *json = snapshot_overview(store, error);
    GUARD(overview_release) struct overview overview = overview_from_json(json);
    FOR_EACH (stored, &overview.findings) {
        if (stored->kind != FINDING_HARDWARE || stored->hosts.count < 2)
            continue;
        struct fleet_finding finding = {FINDING_HARDWARE};
        size_t episodes = 0;
        FOR_EACH (each, &study->sample->cohort) {
            const struct episode *episode = *each;
            if (!episode->on_suspect || episode->machine->physical ||
                !refers_to(&stored->hosts, episode->life->name))
                continue;
            refer_to(&finding.hosts, episode->life->name);
            episodes++;
        }
        if (matters(study, episodes))
            add_one_machine(study, finding, NULL);
    }
    return json != NULL;
}

bool study_conclude(struct study *study, struct study_sample *sample, struct store *store,
                    struct error *error)
{
    study->sample = sample;
    study->selected = sample->selected;
    if (!sample->fixes_counters && !survey_measure(&sample->survey, store, true, error))
        return false;
    study->summary = describe_cohort(&sample->survey, sample->cohort, &sample->arena);
    if (sample->fixes_program)
        vector_keep(factor, &study->summary.factors, !text_equal(factor->dimension, "program"));
    const struct fleet_finding *split = find_split(&sample->survey, sample->cohort, NULL, &sample->arena);
    if (split) {
        study->summary.split = split->text;
        *vector_add(&study->findings) = *split;
    }
    find_physical_hosts(study);
    return find_successions(study, store, error);
}

void study_release(struct study *study)
{
    study_sample_free(study->sample);
    vector_release(&study->findings);
}

json_t *study_to_json(const struct study *study, const char *where)
{
    static const char *const LISTS[][2] = {{"labels", "label"}, {"clusters", "id"}, {"top_hosts", "host"}};
    json_t *json = json_pack("{so}", "where", text_json(where));
    struct cohort_summary summary = study->summary;
    FOR_EACH (finding, &study->findings)
        if (finding->kind == FINDING_HARDWARE)
            summary.finding = arena_format(&study->sample->arena, "%s %s", summary.finding, finding->text);
    json_object_update_new(json, cohort_to_json(&summary));
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        json_t *slices = json_array();
        each_slice(study->sample, LISTS[i][1], MOST_SLICES, collect_result, slices);
        json_object_set_new(json, LISTS[i][0], slices);
    }
    return json;
}
