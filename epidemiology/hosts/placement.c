/* How likely each episode's CPU was on a healthy machine. A scheduler spreads a program over the host's CPUs,
 * unless the program or all of the host's software is confined or pinned. The fleet shows how often each is,
 * and a host's own earlier episodes show whether it is one of those. */
#include "epidemiology/hosts/model.h"

#include <math.h>

/* After n episodes, of which k were on a CPU, the next is there with the chance (k + a / CPUs) / (n + a).
 * These are the values of `a`: pinned to one CPU, a pinned thread for each shard, a small CPU set, and a
 * large one. */
enum { PINNED, SHARDED, CONFINEMENTS = 4, FREE = CONFINEMENTS, HABITS };
static const double SPREADS[CONFINEMENTS] = {0.02, 1, 8, 64};
/* A habit is learned from the hosts that show it, less these, which may be faulty instead. One that
 * no host shows keeps the weight of this part of a host. */
static const double DOUBTED_HOSTS = 1.5, FAULTY_SHARE = 0.001, UNSEEN_HOSTS = 0.005,
                    UNSEEN_PINNED_HOSTS = 0.05;
/* A host that crashes more than it should is the likeliest to be faulty, so its habit counts for less. */
static const double CRASHING_MORE_WEIGHT = 0.25;
enum { ITERATIONS = 12, MOST_PROGRAMS_ON_A_CPU = 256 };

struct habits {
    double of[HABITS]; /* chances, likelihoods or counts */
};

/* The episodes of one host, or of one program on it. */
struct placement_run {
    uint32_t program, episodes;
    struct habits likelihoods; /* against FREE's, as logarithms */
};

struct placed_host {
    const struct candidate *candidate;
    const struct stay *stay;
    struct placement_run whole;
    size_t first_run, runs; /* of its programs */
};

struct placements {
    struct model *model;
    VECTOR(struct placed_host) hosts;
    VECTOR(struct placement_run) runs;
    int32_t *cpus;           /* by each life's index */
    size_t *run_of;          /* by program: its last run, plus one */
    struct habits whole;     /* FREE here is that each program has its own habit */
    struct habits *programs; /* by program */
};

static double chance_under(size_t habit, double on_cpu, double episodes, double cpus)
{
    return habit == FREE ? 1 / cpus : (on_cpu + SPREADS[habit] / cpus) / (episodes + SPREADS[habit]);
}

static void extend_run(struct placement_run *run, uint32_t on_cpu, double cpus)
{
    for (size_t habit = 0; run->episodes && habit < CONFINEMENTS; habit++)
        run->likelihoods.of[habit] += log(cpus * chance_under(habit, on_cpu, run->episodes, cpus));
    run->episodes++;
}

/* Too few would only make a gathering seem likelier. */
static int32_t count_cpus(const struct stay *stay)
{
    const struct life *life = stay->life;
    int32_t seen = 0;
    FOR_EACH_OF_STAY (observation, stay)
        seen = MAX(seen, observation->cpu + 1);
    if (!seen || life->cpus >= seen)
        return seen ? (int32_t)MIN(life->cpus, MOST_CPUS) : 0;
    return seen + seen % 2;
}

/* What a host's earlier episodes left on one CPU. */
struct cpu_history {
    int64_t busy_until;
    struct observation *last;
};

/* `previous` has, for each observation of the machine, the one before it on its CPU. */
static void follow_on_cpu(struct observation *observation, struct cpu_history *history,
                          const struct observation *first, struct observation **previous)
{
    struct observation *earlier = history->last;
    previous[observation - first] = earlier;
    history->last = observation;
    observation->on_cpu = earlier ? earlier->on_cpu + 1 : 0;
    for (int left = MOST_PROGRAMS_ON_A_CPU; earlier && left; left--) {
        if (earlier->program == observation->program) {
            observation->on_cpu_with_program = earlier->on_cpu_with_program + 1;
            return;
        }
        earlier = previous[earlier - first];
    }
}

static struct placement_run *run_for(struct placements *placements, const struct placed_host *host,
                                     size_t program)
{
    if (placements->run_of[program] <= host->first_run) {
        vector_add(&placements->runs)->program = (uint32_t)program;
        placements->run_of[program] = placements->runs.count;
    }
    return &placements->runs.items[placements->run_of[program] - 1];
}

static void add_host(struct placements *placements, struct candidate *candidate, const struct stay *stay,
                     struct cpu_history *histories, struct observation **previous)
{
    const struct life *life = stay->life;
    int32_t cpus = count_cpus(stay);
    if (!cpus)
        return;
    placements->cpus[life->index] = MAX(placements->cpus[life->index], cpus);
    struct placed_host host = {candidate, stay, .first_run = placements->runs.count};
    memset(histories, 0, (size_t)cpus * sizeof *histories);
    FOR_EACH_OF_STAY (observation, stay) {
        const struct episode *episode = observation->episode;
        if (episode->cpu < 0)
            continue;
        /* A process that is restarted at once may well wake up where it died. */
        struct cpu_history *history = &histories[episode->cpu];
        bool in_burst = history->last && episode->time < history->busy_until;
        history->busy_until = history->last ? MAX(history->busy_until, episode->last + EPISODE_GAP)
                                            : episode->last + EPISODE_GAP;
        if (in_burst && !(observation->first_at_site && mechanism_is_hardware(observation->mechanism)))
            continue;
        observation->has_cpu = true;
        follow_on_cpu(observation, history, candidate->observations.items, previous);
        extend_run(&host.whole, observation->on_cpu, cpus);
        extend_run(run_for(placements, &host, observation->program), observation->on_cpu_with_program, cpus);
    }
    host.runs = placements->runs.count - host.first_run;
    *vector_add(&placements->hosts) = host;
}

struct placements *placements_new(struct model *model)
{
    static const struct habits FIRST = {{0.02, 0.02, 0.02, 0.02, 0.92}};
    size_t programs = model->programs;
    struct placements *placements = NEW(struct placements);
    *placements = (struct placements){
        model,
        .cpus = must_allocate(model->population->lives.count, sizeof *placements->cpus),
        .run_of = must_allocate(programs, sizeof *placements->run_of),
        .whole = FIRST,
        .programs = must_allocate(programs, sizeof *placements->programs),
    };
    for (size_t program = 0; program < programs; program++)
        placements->programs[program] = FIRST;
    GUARD(free) struct cpu_history *histories = must_allocate(MOST_CPUS, sizeof *histories);
    FOR_EACH (candidate, model) {
        GUARD(free)
        struct observation **previous =
            must_allocate(candidate->observations.count, sizeof(struct observation *));
        FOR_EACH (stay, &candidate->stays)
            add_host(placements, candidate, stay, histories, previous);
    }
    return placements;
}

void placements_free(struct placements *placements)
{
    if (!placements)
        return;
    vector_release(&placements->hosts);
    vector_release(&placements->runs);
    free(placements->cpus);
    free(placements->run_of);
    free(placements->programs);
    free(placements);
}

int32_t placements_cpus(const struct placements *placements, const struct life *life)
{
    return placements->cpus[life->index];
}

/* Scales them to add up to 1, and returns their former sum. */
static double normalize(struct habits *habits)
{
    double sum = 0;
    for (size_t habit = 0; habit < HABITS; habit++)
        sum += habits->of[habit];
    for (size_t habit = 0; habit < HABITS; habit++)
        habits->of[habit] /= sum;
    return sum;
}

/* Bayes's rule. Returns the logarithm of the likelihood of the whole mixture. */
static double update(struct habits *chances, const struct habits *likelihoods)
{
    double most = -INFINITY;
    for (size_t habit = 0; habit < HABITS; habit++)
        most = MAX(most, likelihoods->of[habit]);
    for (size_t habit = 0; habit < HABITS; habit++)
        chances->of[habit] *= exp(likelihoods->of[habit] - most);
    return most + log(normalize(chances));
}

static void add_scaled(struct habits *sums, const struct habits *chances, double weight)
{
    for (size_t habit = 0; habit < HABITS; habit++)
        sums->of[habit] += weight * chances->of[habit];
}

static struct habits chances_from(struct habits hosts, double unseen_pinned)
{
    double doubted = DOUBTED_HOSTS + FAULTY_SHARE * hosts.of[FREE];
    for (size_t habit = 0; habit < CONFINEMENTS; habit++)
        hosts.of[habit] =
            fmax(hosts.of[habit] - doubted, 0) + (habit == PINNED ? unseen_pinned : UNSEEN_HOSTS);
    hosts.of[FREE] += 1;
    normalize(&hosts);
    return hosts;
}

/* One step of expectation maximization. A single episode shows no habit. */
static void learn(struct placements *placements)
{
    size_t programs = placements->model->programs;
    GUARD(free) struct habits *program_sums = must_allocate(programs, sizeof *program_sums);
    GUARD(vector_release) VECTOR(struct habits) own = {0};
    struct habits whole_sums = {0};
    FOR_EACH (host, &placements->hosts) {
        if (host->candidate->set_aside || host->whole.episodes < 2)
            continue;
        const struct placement_run *runs = placements->runs.items + host->first_run;
        struct habits likelihoods = host->whole.likelihoods, whole = placements->whole;
        own.count = 0;
        for (size_t i = 0; i < host->runs; i++) {
            struct habits *chances = vector_add(&own);
            if (runs[i].episodes < 2)
                continue;
            *chances = placements->programs[runs[i].program];
            likelihoods.of[FREE] += update(chances, &runs[i].likelihoods);
        }
        update(&whole, &likelihoods);
        double weight = host->candidate->crashes_more ? CRASHING_MORE_WEIGHT : 1;
        add_scaled(&whole_sums, &whole, weight);
        for (size_t i = 0; i < host->runs; i++)
            add_scaled(&program_sums[runs[i].program], &own.items[i], weight * whole.of[FREE]);
    }
    /* A whole host is pinned more often than one program is on one host alone. */
    placements->whole = chances_from(whole_sums, UNSEEN_PINNED_HOSTS);
    for (size_t program = 0; program < programs; program++)
        placements->programs[program] = chances_from(program_sums[program], UNSEEN_HOSTS);
}

/* What is believed of a host, or of one program on it, after so many episodes. */
struct belief {
    struct habits chances;
    uint32_t episodes;
};

/* Returns the chance of the next episode's CPU, which is `if_free` under FREE, and learns from it. */
static double predict(struct belief *belief, uint32_t on_cpu, double cpus, double if_free)
{
    for (size_t habit = 0; habit < CONFINEMENTS; habit++)
        belief->chances.of[habit] *= chance_under(habit, on_cpu, belief->episodes, cpus);
    belief->chances.of[FREE] *= if_free;
    belief->episodes++;
    return normalize(&belief->chances);
}

static double chance_of_pinning(const struct belief *belief)
{
    return belief->chances.of[PINNED] + belief->chances.of[SHARDED];
}

void weigh_placements(struct placements *placements)
{
    for (int i = 0; i < ITERATIONS; i++)
        learn(placements);
    GUARD(free)
    struct belief *programs = must_allocate(placements->model->programs, sizeof *programs);
    FOR_EACH (host, &placements->hosts) {
        if (host->candidate->cleared)
            continue;
        struct belief whole = {placements->whole};
        double cpus = placements->cpus[host->stay->life->index];
        for (size_t i = 0; i < host->runs; i++) {
            size_t program = placements->runs.items[host->first_run + i].program;
            programs[program] = (struct belief){placements->programs[program]};
        }
        FOR_EACH_OF_STAY (observation, host->stay) {
            if (!observation->has_cpu)
                continue;
            struct belief *program = &programs[observation->program];
            /* What is pinned may be pinned elsewhere tomorrow, so no CPU is a surprise for it. */
            double pinned = chance_of_pinning(&whole) + whole.chances.of[FREE] * chance_of_pinning(program);
            double by_program = predict(program, observation->on_cpu_with_program, cpus, 1 / cpus);
            double chance = predict(&whole, observation->on_cpu, cpus, by_program);
            observation->cpu_chance = (float)fmax(chance, pinned);
        }
    }
}
