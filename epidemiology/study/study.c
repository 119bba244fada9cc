#include "epidemiology/study/study.h"

#include "base/system/parallel.h"
#include "base/text.h"
#include "epidemiology/study/slices.h"

enum { MOST_SLICES = 10, MOST_MACHINES = 3, MOST_NAMED = 5 };

/* A study while it is being made. Its texts are the sample's. */
struct draft {
    struct study_sample *sample;
    struct cohort_summary summary;
    finding_list findings;
    json_t *slices;
};

static void draft_release_guard(struct draft *draft)
{
    study_sample_free(draft->sample);
    vector_release(&draft->findings);
    json_decref(draft->slices);
}

/* A faulty machine has its share of ordinary bugs too, which is no news. */
static bool matters(const struct draft *draft, size_t episodes)
{
    return draft->summary.split || 20 * episodes >= draft->sample->cohort.count;
}

/* The finding names the hosts so far. `machine` is the name of what they run on, or NULL if that is inferred.
 */
static void add_one_machine(struct draft *draft, struct fleet_finding finding, const char *machine)
{
    struct arena *arena = &draft->sample->arena;
    size_t count = finding.hosts.count, named = MIN(count, MOST_NAMED);
    if (count < 2 || draft->findings.count >= MOST_MACHINES)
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
    *vector_add(&draft->findings) = finding;
}

/* In a fleet whose hosts are all guests, this is news only of a machine that is suspect or has most of them.
 */
static void find_physical_hosts(struct draft *draft)
{
    struct cohort cohort = draft->sample->cohort;
    for (size_t start = 0, end = 0; start < cohort.count; start = end) {
        const struct machine *machine = cohort.items[start]->machine;
        struct fleet_finding finding = {FINDING_HARDWARE};
        bool suspect = false;
        for (; end < cohort.count && cohort.items[end]->machine == machine; end++) {
            suspect |= cohort.items[end]->on_suspect;
            refer_to(&finding.hosts, machine && machine->physical ? cohort.items[end]->life->name : NULL);
        }
        if (machine && ((suspect && matters(draft, end - start)) || 2 * (end - start) > cohort.count))
            add_one_machine(draft, finding, machine->name);
    }
}

/* A finding of the fleet that names several hosts without a physical one is of a succession. */
static bool find_successions(struct draft *draft, struct store *store, struct error *error)
{
    GUARD(json_decref) json_t *json = snapshot_overview(store, error);
    GUARD(overview_release) struct overview overview = overview_from_json(json);
    FOR_EACH (stored, &overview.findings) {
        if (stored->kind != FINDING_HARDWARE || stored->hosts.count < 2)
            continue;
        struct fleet_finding finding = {FINDING_HARDWARE};
        size_t episodes = 0;
        FOR_EACH (each, &draft->sample->cohort) {
            const struct episode *episode = *each;
            if (!episode->on_suspect || episode->machine->physical ||
                !refers_to(&stored->hosts, episode->life->name))
                continue;
            refer_to(&finding.hosts, episode->life->name);
            episodes++;
        }
        if (matters(draft, episodes))
            add_one_machine(draft, finding, NULL);
    }
    return json != NULL;
}

static json_t *largest_slices(struct study_sample *sample)
{
    static const char *const LISTS[][2] = {{"labels", "label"}, {"clusters", "id"}, {"top_hosts", "host"}};
    json_t *lists = json_object();
    for (size_t i = 0; i < COUNT_OF(LISTS); i++) {
        json_t *slices = json_array();
        each_slice(sample, LISTS[i][1], MOST_SLICES, collect_result, slices);
        json_object_set_new(lists, LISTS[i][0], slices);
    }
    return lists;
}

static void describe(struct draft *draft)
{
    struct study_sample *sample = draft->sample;
    draft->summary = describe_cohort(&sample->survey, sample->cohort, &sample->arena);
    if (sample->fixes_program)
        vector_keep(factor, &draft->summary.factors, !text_equal(factor->dimension, "program"));
    const struct fleet_finding *split = find_split(&sample->survey, sample->cohort, NULL, &sample->arena);
    if (split) {
        draft->summary.split = split->text;
        *vector_add(&draft->findings) = *split;
    }
    find_physical_hosts(draft);
}

/* These slices only read the sample. */
static void describe_or_slice(void *context, size_t job, UNUSED size_t thread)
{
    struct draft *draft = context;
    if (job == 0)
        describe(draft);
    else
        draft->slices = largest_slices(draft->sample);
}

/* Fills in the rest of a study that has its JSON. */
static void complete(struct study *study, struct value_set selected)
{
    study->summary = cohort_from_json(&study->arena, study->cohort);
    study->findings = overview_from_json(study->overview).findings;
    study->selected = selected;
    study->selected.has = (bool *)arena_copy_span(&study->arena, selected.has, selected.size);
}

void study_copy(struct study *copy, const struct study *study)
{
    copy->cohort = json_deep_copy(study->cohort);
    copy->overview = json_deep_copy(study->overview);
    copy->slices = json_deep_copy(study->slices);
    complete(copy, study->selected);
}

bool study_conclude(struct study *study, struct study_sample *sample, struct store *store,
                    struct error *error)
{
    GUARD(draft_release) struct draft draft = {sample};
    if (!study_sample_prepare(sample, store, error))
        return false;
    if (!sample->fixes_counters && !survey_measure(&sample->survey, store, true, error))
        return false;
    parallel_for(2, describe_or_slice, &draft);
    if (!find_successions(&draft, store, error))
        return false;
    study->cohort = cohort_to_json(&draft.summary);
    study->overview = overview_to_json(&(struct overview){.findings = draft.findings});
    study->slices = TAKE(draft.slices);
    complete(study, sample->selected);
    return true;
}

void study_release(struct study *study)
{
    vector_release(&study->findings);
    json_decref(study->cohort);
    json_decref(study->overview);
    json_decref(study->slices);
    arena_release(&study->arena);
}

json_t *study_to_json(const struct study *study, const char *where)
{
    GUARD(buffer_release) struct buffer text = {.limit = SIZE_MAX / 2};
    buffer_append_text(&text, study->summary.finding);
    FOR_EACH (finding, &study->findings)
        if (finding->kind == FINDING_HARDWARE)
            add_sentence(&text, "%s", finding->text);
    json_t *json = json_pack("{so}", "where", text_json(where));
    json_object_update(json, study->cohort);
    json_object_set_new(json, "finding", text_json(text.data));
    json_object_update(json, study->slices);
    return json;
}
