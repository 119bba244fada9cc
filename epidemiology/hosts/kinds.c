/* How likely each episode's kind was on a healthy machine: its share among the other machines' episodes of
 * the same program, build, place or CPU model, whichever is highest. So a busy host gains no suspicion from
 * its load, nor a canary from its build. */
#include "epidemiology/hosts/model.h"

#include <math.h>

/* Until the fleet shows otherwise, each kind is taken to have this share, with the weight of so many
 * episodes. */
static const double FIRST_SHARE = 0.01, FIRST_EPISODES = 25;
/* The odds that a program, a build, a place or a CPU model has a share of its own. */
static const double DIFFERING_ODDS = 0.02;
/* The chance of an upset (see allow_for_upset), and the share that it gives its kind. */
static const double UPSET_CHANCE = 0.0005, UPSET_SHARE = 0.8;
/* Bounds on the model's `shape`, and on what one machine adds to its estimate. */
static const double LEAST_SHAPE = 0.25, MOST_SHAPE = 20, MOST_EXCESS = 4;

struct kind_tally {
    uint32_t of_kind[KINDS], all;
    struct {
        uint32_t machine, count;
    } most[KINDS]; /* the machine that has most of each kind; unused for a program or a build */
};

struct program_state {
    const struct candidate *candidate;
    double poisoned; /* the chance, on that machine so far */
};

struct kind_tallies {
    struct kind_tally fleet, *programs, *builds, *places, *cpu_models;
    struct program_state *states;              /* by program */
    int32_t *site_machines, *cluster_machines; /* by their indexes, less those that are set aside */
};

static void kind_tallies_release_guard(struct kind_tallies *tallies)
{
    free(tallies->programs);
    free(tallies->builds);
    free(tallies->places);
    free(tallies->cpu_models);
    free(tallies->states);
    free(tallies->site_machines);
    free(tallies->cluster_machines);
}

static void count_set_aside(struct model *model, struct kind_tallies *tallies)
{
    const struct population *population = model->population;
    memset(model->set_aside_with, 0, population->groups[BY_SITE].count * sizeof *model->set_aside_with);
    FOR_EACH (site, &population->groups[BY_SITE])
        tallies->site_machines[(*site)->index] = (int32_t)(*site)->machines;
    FOR_EACH (cluster, &population->groups[BY_CLUSTER])
        tallies->cluster_machines[(*cluster)->index] = (int32_t)(*cluster)->machines;
    FOR_EACH (candidate, model) {
        if (!candidate->set_aside)
            continue;
        FOR_EACH (observation, &candidate->observations) {
            model->set_aside_with[observation->site] += observation->first_at_site;
            tallies->site_machines[observation->site] -= observation->first_at_site;
            tallies->cluster_machines[observation->cluster] -= observation->first_at_site;
        }
    }
}

/* Faults strike hot code, so a few bad machines may share a site, and those that are set aside do not count.
 */
static bool is_rare(const struct model *model, const struct kind_tallies *tallies,
                    const struct candidate *candidate, const struct observation *observation)
{
    int64_t machines =
        MAX(tallies->site_machines[observation->site], tallies->cluster_machines[observation->cluster]);
    int64_t most = model->population->machine_digits;
    if (!mechanism_is_hardware(observation->mechanism))
        most = MIN(most, 2);
    return machines + candidate->set_aside <= most;
}

static enum crash_kind kind_of(enum mechanism mechanism, bool rare)
{
    if (!rare)
        return mechanism_is_hardware(mechanism) ? KIND_ENDEMIC : KIND_COMMON;
    switch (mechanism) {
    case MECHANISM_SLIP:
        return KIND_SLIP;
    case MECHANISM_FLIP:
        return KIND_FLIP;
    case MECHANISM_IMPOSSIBLE:
        return KIND_IMPOSSIBLE;
    case MECHANISM_CORRUPTION:
        return KIND_RARE_MEMORY;
    default:
        return KIND_RARE_OTHER;
    }
}

/* A bug may come back on one host, and a crash loop may die at another site each time. */
static void find_kinds(const struct model *model, const struct kind_tallies *tallies,
                       struct candidate *candidate)
{
    int64_t burst_until = NO_TIME;
    FOR_EACH (observation, &candidate->observations) {
        const struct episode *episode = observation->episode;
        enum crash_kind kind =
            kind_of(observation->mechanism, is_rare(model, tallies, candidate, observation));
        bool repeats = kind != KIND_COMMON && !observation->first_at_site;
        if (kind == KIND_RARE_MEMORY || kind == KIND_RARE_OTHER) {
            repeats = repeats || episode->time < burst_until;
            burst_until = MAX(burst_until, episode->last + EPISODE_GAP);
        }
        observation->kind = repeats ? KIND_REPEAT : kind;
    }
}

static void add_to(struct kind_tally *tally, enum crash_kind kind, int change)
{
    tally->of_kind[kind] += change;
    tally->all += change;
}

static void count_episode(struct kind_tallies *tallies, const struct candidate *candidate,
                          const struct observation *observation, int change)
{
    add_to(&tallies->fleet, observation->kind, change);
    add_to(&tallies->programs[observation->program], observation->kind, change);
    add_to(&tallies->builds[observation->build], observation->kind, change);
    add_to(&tallies->places[candidate->place], observation->kind, change);
    add_to(&tallies->cpu_models[candidate->cpu_model], observation->kind, change);
}

static void count_machine(struct kind_tallies *tallies, const struct candidate *candidate, int change)
{
    FOR_EACH (observation, &candidate->observations)
        if (observation->kind != KIND_REPEAT)
            count_episode(tallies, candidate, observation, change);
}

static void note_most(struct kind_tally *tally, const struct candidate *candidate,
                      const uint32_t counts[KINDS])
{
    for (enum crash_kind kind = 0; kind < KINDS; kind++) {
        if (counts[kind] > tally->most[kind].count) {
            tally->most[kind].machine = candidate->assessment->machine->index;
            tally->most[kind].count = counts[kind];
        }
    }
}

static void add_machine(struct kind_tallies *tallies, const struct candidate *candidate)
{
    uint32_t counts[KIND_REPEAT + 1] = {0};
    count_machine(tallies, candidate, 1);
    FOR_EACH (observation, &candidate->observations)
        counts[observation->kind]++;
    note_most(&tallies->fleet, candidate, counts);
    note_most(&tallies->places[candidate->place], candidate, counts);
    note_most(&tallies->cpu_models[candidate->cpu_model], candidate, counts);
}

/* One other machine, such as a canary, says little of all the rest. So the one that has most counts once. */
static double typical_count(const struct kind_tally *tally, const struct candidate *candidate,
                            enum crash_kind kind)
{
    bool discounts = kind_is_hardware(kind) && tally->most[kind].count &&
                     tally->most[kind].machine != candidate->assessment->machine->index;
    return tally->of_kind[kind] - (discounts ? tally->most[kind].count - 1 : 0);
}

/* The share of a kind that is not of hardware. Every site is rare in software that no other machine is known
 * to run. */
static double share_in_software(const struct kind_tallies *tallies, const struct observation *observation,
                                enum crash_kind kind)
{
    const struct kind_tally *program = &tallies->programs[observation->program],
                            *build = &tallies->builds[observation->build];
    return MAX((program->of_kind[kind] + 1) / (program->all + 1.0), 1 / (build->all + 1.0));
}

/* The share in a part of the fleet that has had `count` of `all`. It is the usual one, unless the part has a
 * higher one of its own, about which nothing is assumed. */
static double share_in_part(double count, double all, double usual)
{
    double own = (count + 0.5) / (all + 1.5);
    if (count < 1 || own <= usual)
        return usual;
    double evidence = log_beta(count + 0.5, all - count + 1) - log_beta(0.5, 1) - count * log(usual) -
                      (all - count) * log1p(-usual);
    double differs = 1 / (1 + exp(-evidence) / DIFFERING_ODDS);
    return differs * own + (1 - differs) * usual;
}

/* `own` is how many of that kind the machine has had. They may be its build's doing, but not its place's. */
static double highest_share(const struct kind_tallies *tallies, const struct candidate *candidate,
                            const struct observation *observation, enum crash_kind kind, double own)
{
    const struct kind_tally *fleet = &tallies->fleet, *program = &tallies->programs[observation->program],
                            *build = &tallies->builds[observation->build],
                            *place = &tallies->places[candidate->place],
                            *cpu_model = &tallies->cpu_models[candidate->cpu_model];
    double usual = (typical_count(fleet, candidate, kind) + FIRST_SHARE * FIRST_EPISODES) /
                   (fleet->all + FIRST_EPISODES);
    double share = share_in_part(program->of_kind[kind], program->all, usual);
    share = share_in_part(build->of_kind[kind], build->all, share);
    share = fmax(share, share_in_part(typical_count(place, candidate, kind) - own, place->all - own, usual));
    share = fmax(share,
                 share_in_part(typical_count(cpu_model, candidate, kind) - own, cpu_model->all - own, usual));
    return kind_is_hardware(kind) ? share : fmax(share, share_in_software(tallies, observation, kind));
}

/* A healthy machine may have an upset that makes most of some crashes of one rare kind. `upset` is the chance
 * of that so far, and learns from this episode. Returns by how much it raises the chance of such an episode.
 */
static double allow_for_upset(double *upset, bool is_of_kind, double usual_share)
{
    double upset_share = fmax(UPSET_SHARE, usual_share);
    double raised = upset_share / usual_share, factor = *upset * raised + (1 - *upset);
    double likelihood = is_of_kind ? raised : (1 - upset_share) / fmax(1 - usual_share, 1e-9);
    *upset = *upset * likelihood / (*upset * likelihood + (1 - *upset));
    /* It may begin after any number of ordinary crashes. */
    *upset = MIN(MAX(*upset, UPSET_CHANCE), 1 - UPSET_CHANCE);
    return factor;
}

/* One program with a corrupted heap dies at new sites, and now and then in a way that looks like hardware. A
 * host that lacks memory aborts at new sites in any program. */
static double allow_for_upsets(struct kind_tallies *tallies, const struct candidate *candidate,
                               const struct observation *observation, double *starved)
{
    enum crash_kind kind = observation->kind;
    struct program_state *state = &tallies->states[observation->program];
    if (state->candidate != candidate)
        *state = (struct program_state){candidate, UPSET_CHANCE};
    double poisoned = allow_for_upset(&state->poisoned, kind == KIND_RARE_MEMORY,
                                      share_in_software(tallies, observation, KIND_RARE_MEMORY));
    double aborting = allow_for_upset(starved, kind == KIND_RARE_OTHER,
                                      share_in_software(tallies, observation, KIND_RARE_OTHER));
    return kind == KIND_RARE_OTHER ? aborting : poisoned;
}

static void weigh_machine(const struct model *model, struct kind_tallies *tallies,
                          struct candidate *candidate)
{
    double seen[KINDS] = {0}, expected[KINDS] = {0}, starved = UPSET_CHANCE;
    FOR_EACH (observation, &candidate->observations) {
        enum crash_kind kind = observation->kind;
        if (kind == KIND_REPEAT)
            continue;
        double upset = allow_for_upsets(tallies, candidate, observation, &starved);
        if (kind != KIND_COMMON) {
            /* A machine that has had more than its share may have a higher one. The fleet's share already has
             * that in it, in so far as the machine's own episodes make it up. */
            double others =
                typical_count(&tallies->fleet, candidate, kind) - seen[kind] + FIRST_SHARE * FIRST_EPISODES;
            double unusual = (model->shape + seen[kind]) / (model->shape + expected[kind]) * others /
                             (others + seen[kind]);
            double chance = highest_share(tallies, candidate, observation, kind, seen[kind]);
            observation->kind_chance = (float)fmin(chance * fmax(fmax(unusual, upset), 1), 1);
        }
        seen[kind]++;
        const struct kind_tally *program = &tallies->programs[observation->program];
        for (enum crash_kind each = KIND_RARE_OTHER; each < KINDS; each++)
            expected[each] += program->of_kind[each] / (program->all + 1.0);
        count_episode(tallies, candidate, observation, 1);
    }
    struct assessment *assessment = candidate->assessment;
    double rare = 0, expected_rare = 0, all = seen[KIND_COMMON] + seen[KIND_ENDEMIC];
    for (enum crash_kind kind = KIND_RARE_OTHER; kind < KINDS; kind++) {
        rare += kind == KIND_ENDEMIC ? 0 : seen[kind];
        expected_rare += kind == KIND_ENDEMIC ? 0 : expected[kind];
    }
    assessment->rare_sites = (uint32_t)rare;
    assessment->expected_rare_sites = fmin(expected_rare, all + rare);
    candidate->rare_faults = (uint32_t)seen[KIND_RARE_MEMORY];
    candidate->expected_rare_faults = expected[KIND_RARE_MEMORY];
}

/* By the method of moments, less one standard error, so that neither one machine nor noise decides. */
double estimate_shape(const struct model *model)
{
    double excess = 0, squares = 0, weights = 0;
    FOR_EACH (candidate, model) {
        double seen = candidate->rare_faults, expected = candidate->expected_rare_faults;
        double scale = (1 + expected) * (1 + expected);
        double own = fmin(((seen - expected) * (seen - expected) - seen) / scale, MOST_EXCESS);
        excess += own;
        squares += own * own;
        weights += expected * expected / scale;
    }
    excess -= sqrt(squares);
    return excess > weights / MOST_SHAPE ? fmax(weights / excess, LEAST_SHAPE) : MOST_SHAPE;
}

void weigh_kinds(struct model *model)
{
    const struct population *population = model->population;
    GUARD(kind_tallies_release)
    struct kind_tallies tallies = {
        .programs = must_allocate(model->programs, sizeof(struct kind_tally)),
        .builds = must_allocate(population->builds.count, sizeof(struct kind_tally)),
        .places = must_allocate(model->places.count, sizeof(struct kind_tally)),
        .cpu_models = must_allocate(model->cpu_models, sizeof(struct kind_tally)),
        .states = must_allocate(model->programs, sizeof(struct program_state)),
        .site_machines = must_allocate(population->groups[BY_SITE].count, sizeof(int32_t)),
        .cluster_machines = must_allocate(population->groups[BY_CLUSTER].count, sizeof(int32_t)),
    };
    count_set_aside(model, &tallies);
    FOR_EACH (candidate, model) {
        find_kinds(model, &tallies, candidate);
        if (!candidate->set_aside)
            add_machine(&tallies, candidate);
    }
    model->hardware_sites = 0;
    for (enum crash_kind kind = KIND_ENDEMIC; kind < KINDS; kind++)
        model->hardware_sites += tallies.fleet.of_kind[kind];
    FOR_EACH (candidate, model) {
        if (candidate->cleared)
            continue;
        /* Weighing a machine adds its episodes to the tallies, one after the other. */
        if (!candidate->set_aside)
            count_machine(&tallies, candidate, -1);
        weigh_machine(model, &tallies, candidate);
        if (candidate->set_aside)
            count_machine(&tallies, candidate, -1);
    }
}
