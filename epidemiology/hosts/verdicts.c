#include "epidemiology/hosts/model.h"

#include "base/system/parallel.h"
#include "schema/query.h"

#include <math.h>

static const double WATCH_P = 0.1;
/* Of the machines whose hardware has reported errors, the chance that any with merely unlucky crashes is
 * accused. */
static const double REPORTED_P = 0.1;
/* Even healthy memory has a corrected error now and then. */
enum { MANY_CORRECTED_IN_A_DAY = 100, OCCASIONS_OF_A_FAULT = 2 };
enum { LEAST_EXHIBITS = 3, LEAST_MACHINES = 3, LEAST_EPISODES = 20, MOST_ROUNDS = 6 };
/* An export may give every running host its own time as `until`. They are taken to live on for this long. */
#define EXPORT_GRACE (2 * DAY)
/* Work takes a while to leave a host, and its last crashes come after the mark. */
#define TIME_TO_DRAIN DAY

/* Returns whether that changed for any machine. */
static bool set_aside_likely_faults(struct model *model)
{
    bool changed = false;
    FOR_EACH (candidate, model) {
        changed = changed || (candidate->odds >= 1 && !candidate->set_aside);
        candidate->set_aside = candidate->set_aside || candidate->odds >= 1;
        candidate->cleared = candidate->ratio < 1 && candidate->hardware_ratio < 1;
    }
    return changed;
}

struct weighing {
    struct model *model;
    struct placements *placements;
    int round;
};

/* Neither of these two jobs reads what the other writes. */
static void weigh_kinds_or_cpus(void *context, size_t job, UNUSED size_t thread)
{
    struct weighing *weighing = context;
    if (job == 0) {
        if (!weighing->round)
            weighing->placements = placements_new(weighing->model);
        weigh_placements(weighing->placements);
        return;
    }
    weigh_kinds(weighing->model);
    if (!weighing->round)
        weighing->model->shape = estimate_shape(weighing->model);
}

/* Faulty machines make each other look normal, so each round leaves out of the fleet those that the last
 * found likely to be faulty. The first also measures how much healthy machines differ. */
static void weigh(struct model *model)
{
    struct weighing weighing = {model};
    model->shape = 1;
    for (; weighing.round < MOST_ROUNDS; weighing.round++) {
        parallel_for(2, weigh_kinds_or_cpus, &weighing);
        weigh_faults(model, weighing.placements);
        weigh_successions(model);
        if (!set_aside_likely_faults(model) && weighing.round)
            break;
    }
    placements_free(weighing.placements);
}

/* One poisoned page kills every process that touches it, so a day's machine checks are one occasion. */
static void find_machine_checks(struct assessment *assessment)
{
    struct window all = EMPTY_WINDOW;
    FOR_EACH (episode, &assessment->machine->episodes) {
        if (episode->type->mechanism != MECHANISM_MACHINE_CHECK || episode->before_repair)
            continue;
        *vector_add(&assessment->machine_checks) = (struct exhibit){episode};
        if (episode->time != NO_TIME)
            all = (struct window){MIN(all.since, episode->time), MAX(all.until, episode->time)};
    }
    const struct hardware_reports *reports = assessment->machine->reports;
    assessment->has_reported_a_fault =
        window_length(all) >= DAY || (reports && reports->occasions >= OCCASIONS_OF_A_FAULT);
    assessment->has_reported =
        assessment->machine_checks.count ||
        (reports && (reports->occasions || reports->in_worst_day >= MANY_CORRECTED_IN_A_DAY));
}

/* Hardware mechanisms that are worth a look, though too few others run the software to compare with. */
static bool is_uncompared(const struct verdicts *verdicts, const struct assessment *assessment)
{
    size_t sites = 0;
    FOR_EACH (exhibit, &assessment->exhibits)
        sites += kind_is_hardware(exhibit->kind) && exhibit->kind_chance >= 0.25;
    return sites >= 2 || (verdicts->too_little_data && assessment->exhibits.count >= 2 &&
                          kind_is_hardware(assessment->exhibits.items->kind));
}

/* Most of its crashes are at rare sites, as they would be anywhere, since hardly another machine runs its
 * builds. */
static bool is_peerless(const struct candidate *candidate)
{
    size_t expected = 0;
    FOR_EACH (observation, &candidate->observations)
        expected += observation->kind != KIND_COMMON && observation->kind_chance >= 0.5;
    return expected >= LEAST_EXHIBITS && 2 * expected > candidate->observations.count;
}

static size_t exhibits_with_succession(const struct assessment *assessment)
{
    if (!assessment->succession)
        return assessment->exhibits.count;
    size_t count = 0;
    FOR_EACH (member, &assessment->succession->members)
        count += (*member)->exhibits.count;
    return count;
}

static void find_grounds(struct assessment *assessment, const struct model *model, size_t reporting)
{
    const struct candidate *candidate = &model->items[assessment->machine->index];
    size_t exhibits = exhibits_with_succession(assessment);
    assessment->verdict = VERDICT_SUSPECT;
    if (assessment->p <= FALSE_ACCUSAL && exhibits >= LEAST_EXHIBITS) {
        assessment->grounds = GROUNDS_CRASHES;
    } else if (assessment->has_reported_a_fault) {
        assessment->grounds = GROUNDS_REPORTS;
    } else if (assessment->has_reported && exhibits >= 2 &&
               candidate->ratio * REPORTED_P >= (double)reporting) {
        assessment->grounds = GROUNDS_BOTH;
    } else {
        if (assessment->p <= WATCH_P && exhibits >= 2)
            assessment->grounds = GROUNDS_CRASHES;
        else if (assessment->has_reported)
            assessment->grounds = GROUNDS_REPORTS;
        else if (is_uncompared(model->verdicts, assessment))
            assessment->grounds = GROUNDS_UNCOMPARED;
        assessment->verdict = assessment->grounds == GROUNDS_NONE ? VERDICT_OK : VERDICT_WATCH;
    }
}

static void widen(struct window *window, int64_t time)
{
    if (time != NO_TIME)
        *window = (struct window){MIN(window->since, time), MAX(window->until, time)};
}

/* Keeps only the evidence that the verdict rests on, and dates it. */
static void settle_evidence(struct assessment *assessment)
{
    if (assessment->grounds == GROUNDS_NONE || assessment->grounds == GROUNDS_REPORTS) {
        vector_release(&assessment->exhibits);
        assessment->core.life = NULL;
    }
    struct window evidence = EMPTY_WINDOW;
    FOR_EACH (exhibit, &assessment->exhibits)
        widen(&evidence, exhibit->episode->time);
    FOR_EACH (exhibit, &assessment->machine_checks)
        widen(&evidence, exhibit->episode->time);
    if (assessment->has_reported && assessment->machine->reports)
        widen(&evidence, assessment->machine->reports->since);
    assessment->since = evidence.since == INT64_MAX ? NO_TIME : evidence.since;
}

static void judge(struct verdicts *verdicts, const struct model *model)
{
    size_t reporting = 0;
    FOR_EACH (assessment, verdicts) {
        find_machine_checks(assessment);
        reporting += assessment->has_reported;
    }
    FOR_EACH (candidate, model) {
        struct assessment *assessment = candidate->assessment;
        assessment->p = 1 / fmax(candidate->odds, 1);
        find_grounds(assessment, model, reporting);
        assessment->too_little_data =
            assessment->verdict != VERDICT_SUSPECT && (verdicts->too_little_data || is_peerless(candidate));
    }
    FOR_EACH (assessment, verdicts)
        settle_evidence(assessment);
}

static int64_t export_time(const struct population *population)
{
    int64_t last = NO_TIME;
    size_t ending = 0;
    FOR_EACH (life, &population->lives)
        if ((*life)->listed && (*life)->alive.until >= last) {
            ending = (*life)->alive.until == last ? ending + 1 : 1;
            last = (*life)->alive.until;
        }
    return ending > 1 && last != INT64_MAX ? last : NO_TIME;
}

struct verdicts *verdicts_new(const struct population *population)
{
    struct verdicts *verdicts = NEW(struct verdicts);
    verdicts->population = population;
    verdicts->count = population->machines.count;
    verdicts->items = must_allocate(verdicts->count, sizeof *verdicts->items);
    size_t episodes = 0;
    for (size_t i = 0; i < verdicts->count; i++) {
        verdicts->items[i].machine = population->machines.items[i];
        episodes += population->machines.items[i]->episodes.count;
    }
    verdicts->too_little_data = verdicts->count < LEAST_MACHINES || episodes < LEAST_EPISODES;
    verdicts->exported = export_time(population);
    GUARD(model_release) struct model model = model_of(verdicts);
    weigh(&model);
    judge(verdicts, &model);
    return verdicts;
}

void verdicts_free(struct verdicts *verdicts)
{
    if (!verdicts)
        return;
    successions_clear(verdicts);
    FOR_EACH (assessment, verdicts) {
        vector_release(&assessment->exhibits);
        vector_release(&assessment->machine_checks);
    }
    arena_release(&verdicts->arena);
    free(verdicts->items);
    free(verdicts);
}

static bool name_crashes(struct arena *arena, exhibit_list *exhibits, struct store *store,
                         struct error *error)
{
    FOR_EACH (exhibit, exhibits) {
        struct query query =
            query_start(store, epidemiology_assets, "hosts/verdicts.sql:crash_id", exhibit->episode->number);
        if (query_next(&query))
            exhibit->id = arena_copy(arena, column_text(&query, 0));
        if (!query_finish(&query, error))
            return false;
    }
    return true;
}

bool verdicts_name_crashes(struct verdicts *verdicts, struct store *store, struct error *error)
{
    FOR_EACH (assessment, verdicts)
        if (!name_crashes(&verdicts->arena, &assessment->exhibits, store, error) ||
            !name_crashes(&verdicts->arena, &assessment->machine_checks, store, error))
            return false;
    return true;
}

bool on_suspect(const struct verdicts *verdicts, const struct episode *episode)
{
    return episode->machine && !episode->before_repair &&
           verdicts->items[episode->machine->index].verdict == VERDICT_SUSPECT;
}

/* The time of the last of some exhibits on a life: INT64_MIN if it has none, and one more if none has a time.
 */
static int64_t last_on(const exhibit_list *exhibits, const struct life *life)
{
    int64_t last = INT64_MIN;
    FOR_EACH (exhibit, exhibits)
        if (exhibit->episode->life == life)
            last = MAX(last, MAX(exhibit->episode->time, INT64_MIN + 1));
    return last;
}

enum verdict verdict_of(const struct verdicts *verdicts, const struct life *life)
{
    const struct assessment *assessment = assessment_of(verdicts, life);
    if (assessment->verdict == VERDICT_OK)
        return VERDICT_OK;
    int64_t last = MAX(last_on(&assessment->exhibits, life), last_on(&assessment->machine_checks, life));
    if (life->machine->physical && last == INT64_MIN && life->alive.until <= assessment->since)
        return VERDICT_OK;
    const struct mark *mark = mark_of(life);
    bool drained = mark && !mark->repaired && last < mark->time + TIME_TO_DRAIN;
    return drained && assessment->verdict == VERDICT_SUSPECT ? VERDICT_DRAINED : assessment->verdict;
}

int64_t end_of(const struct verdicts *verdicts, const struct life *life)
{
    return life->alive.until + (life->alive.until == verdicts->exported ? EXPORT_GRACE : 0);
}
