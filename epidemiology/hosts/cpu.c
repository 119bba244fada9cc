/* One bad core gathers rare sites on its number. So does software that is pinned there, but then the
 * machine's common crashes gather there too. */
#include "epidemiology/hosts/evidence.h"
#include "epidemiology/statistics.h"

#include <math.h>

/* How a healthy machine's software may be placed: pinned, confined to a few CPUs, or free. Each has the
 * chance that is assumed until the fleet shows its own, and the share that a favoured CPU gets. */
enum { PLACEMENTS = 3 };
static const double FIRST_CHANCES[PLACEMENTS] = {0.02, 0.05, 0.93},
                    FAVOURED_SHARES[PLACEMENTS] = {0.9, 0.25, 0};
/* The first chances weigh as much as this many machines. */
static const double FIRST_WEIGHT = 50;
/* A CPU is named when chance would gather the sites on one as rarely as this. */
static const double NAMING_P = 0.001;
enum { LEAST_SITES = 3, TELLING_EPISODES = 4, ENOUGH_EPISODES = 20, ROUNDS = 8 };

/* Where the fleet's common crashes happen, counted once for each machine and CPU. */
struct cpu_habits {
    double on[MOST_CPUS], total;
    double listed_on[MOST_CPUS], listed_due[MOST_CPUS]; /* of machines whose CPUs are counted, and if even */
    int32_t highest;
    double chances[PLACEMENTS];
    uint32_t scratch[MOST_CPUS]; /* zero between machines */
};

/* A machine's common episodes on one CPU and off it, and the CPU's share if nothing were pinned. */
struct usage {
    double on, off, even;
};

static int64_t listed_cpus(const struct machine *machine)
{
    int64_t least = 0;
    FOR_EACH (life, &machine->lives)
        if ((*life)->cpus)
            least = least ? MIN(least, (*life)->cpus) : (*life)->cpus;
    return least;
}

static bool is_control(const struct population *population, const struct episode *episode)
{
    return episode->cpu >= 0 && !is_rare(population, episode);
}

static double even_share(const struct cpu_habits *habits, const struct machine *machine, int32_t cpu)
{
    int64_t listed = listed_cpus(machine), seen = 1;
    if (listed > cpu)
        return fmax(1, (habits->listed_on[cpu] + 1) / (habits->listed_due[cpu] + 1)) / listed;
    FOR_EACH (episode, &machine->episodes)
        seen = MAX(seen, episode->cpu + 1);
    /* A machine that shows only its bad CPU may have as many as the others. */
    return fmax((habits->on[cpu] + 1) / (habits->total + habits->highest + 1),
                machine->episodes.count >= ENOUGH_EPISODES ? 1.0 / seen : 0);
}

static struct usage usage_of(const struct population *population, const struct cpu_habits *habits,
                             const struct machine *machine, int32_t cpu)
{
    struct usage usage = {.even = even_share(habits, machine, cpu)};
    FOR_EACH (episode, &machine->episodes)
        if (is_control(population, episode))
            *(episode->cpu == cpu ? &usage.on : &usage.off) += 1;
    return usage;
}

/* Bayes's rule: the chance of each placement that favours this CPU, or of none. */
static void weigh_placements(const struct cpu_habits *habits, struct usage usage, double *chances)
{
    double most = -INFINITY, sum = 0;
    for (size_t i = 0; i < PLACEMENTS; i++) {
        double share = fmax(FAVOURED_SHARES[i], usage.even);
        chances[i] =
            log(habits->chances[i] * usage.even / share) + usage.on * log(share) + usage.off * log1p(-share);
        most = fmax(most, chances[i]);
    }
    for (size_t i = 0; i < PLACEMENTS; i++)
        sum += chances[i] = exp(chances[i] - most);
    for (size_t i = 0; i < PLACEMENTS; i++)
        chances[i] /= sum;
}

/* Returns the CPU with most of the machine's common episodes, or -1. */
static int32_t count_machine(const struct population *population, struct cpu_habits *habits,
                             const struct machine *machine)
{
    int32_t favourite = -1;
    int64_t listed = listed_cpus(machine), used = 0;
    FOR_EACH (episode, &machine->episodes) {
        habits->highest = MAX(habits->highest, episode->cpu);
        if (!is_control(population, episode))
            continue;
        if (!habits->scratch[episode->cpu]++) {
            habits->on[episode->cpu]++;
            habits->listed_on[episode->cpu] += listed > episode->cpu;
            used++;
        }
        if (favourite < 0 || habits->scratch[episode->cpu] > habits->scratch[favourite])
            favourite = episode->cpu;
    }
    FOR_EACH (episode, &machine->episodes)
        habits->scratch[MAX(episode->cpu, 0)] = 0;
    habits->total += (double)used;
    for (int64_t cpu = 0; used && cpu < listed; cpu++)
        habits->listed_due[cpu] += (double)used / listed;
    return favourite;
}

/* Expectation maximization, over the machines that have enough common crashes to tell. */
static void learn_placements(struct cpu_habits *habits, const struct usage *usages, size_t count)
{
    memcpy(habits->chances, FIRST_CHANCES, sizeof habits->chances);
    for (int round = 0; round < ROUNDS; round++) {
        double sums[PLACEMENTS] = {0}, chances[PLACEMENTS];
        for (size_t machine = 0; machine < count; machine++) {
            weigh_placements(habits, usages[machine], chances);
            for (size_t i = 0; i < PLACEMENTS; i++)
                sums[i] += chances[i];
        }
        for (size_t i = 0; i < PLACEMENTS; i++)
            habits->chances[i] = (sums[i] + FIRST_WEIGHT * FIRST_CHANCES[i]) / (count + FIRST_WEIGHT);
    }
}

struct cpu_habits *cpu_habits_new(const struct population *population)
{
    struct cpu_habits *habits = NEW(struct cpu_habits);
    GUARD(free) int32_t *favourites = must_allocate(population->machines.count, sizeof *favourites);
    GUARD(vector_release) VECTOR(struct usage) usages = {0};
    FOR_EACH (machine, &population->machines)
        favourites[(*machine)->index] = count_machine(population, habits, *machine);
    FOR_EACH (machine, &population->machines) {
        int32_t cpu = favourites[(*machine)->index];
        struct usage usage = cpu < 0 ? (struct usage){0} : usage_of(population, habits, *machine, cpu);
        if (usage.on + usage.off >= TELLING_EPISODES && usage.even < 1)
            *vector_add(&usages) = usage;
    }
    learn_placements(habits, usages.items, usages.count);
    return habits;
}

struct gathering {
    int32_t cpu;
    int64_t sites, elsewhere, since;
};

bool counts_for_cpu(const struct rare_site *site)
{
    return site->episode->cpu >= 0 && (site->apart || site->episode->type->mechanism == MECHANISM_HARDWARE);
}

static struct gathering busiest_cpu(const struct cpu_habits *habits, const struct assessment *assessment)
{
    struct gathering best = {.cpu = -1};
    GUARD(free) uint32_t *on = must_allocate((size_t)habits->highest + 1, sizeof *on);
    FOR_EACH (site, &assessment->sites) {
        best.elsewhere += counts_for_cpu(site);
        if (counts_for_cpu(site) && ++on[site->episode->cpu] > best.sites)
            best = (struct gathering){site->episode->cpu, best.sites + 1, best.elsewhere};
    }
    best.elsewhere -= best.sites;
    for (size_t i = assessment->sites.count; i--;)
        if (assessment->sites.items[i].episode->cpu == best.cpu)
            best.since = assessment->sites.items[i].episode->time;
    return best;
}

void test_cpus(const struct verdicts *verdicts, const struct cpu_habits *habits,
               const struct expectation *expectation, struct assessment *assessment)
{
    struct gathering best =
        assessment->sites.count >= LEAST_SITES ? busiest_cpu(habits, assessment) : (struct gathering){0};
    if (best.sites < LEAST_SITES)
        return;
    struct usage usage = usage_of(verdicts->population, habits, assessment->machine, best.cpu);
    if (usage.even >= 1)
        return;
    double chances[PLACEMENTS], p = 0, gathered = 0;
    double observed = usage.on + usage.off >= ENOUGH_EPISODES ? usage.on / (usage.on + usage.off) : 0;
    weigh_placements(habits, usage, chances);
    /* Its other CPUs may show, beyond chance, that the machine is busier than it seemed. */
    int64_t among = expectation->among[TEST_ANY];
    double load =
        fmin(fmax(expectation->sites[TEST_ANY], (best.elsewhere - sqrt(best.elsewhere)) / (1 - usage.even)) /
                 among,
             1);
    for (size_t i = 0; i < PLACEMENTS; i++) {
        double share = fmax(fmax(FAVOURED_SHARES[i], usage.even), observed);
        /* The more of its builds' sites a machine is due, the less its load is in doubt. */
        p += chances[i] *
             beta_binomial_tail(best.sites, among, load * share, assessment->shape / (1.001 - load));
        gathered += chances[i] * share;
    }
    /* Any of the machine's CPUs could have been the one. */
    assessment->tests[TEST_CPU] = (struct test_result){(uint32_t)best.sites, load * among * usage.even,
                                                       p / usage.even * verdicts->count, best.since};
    assessment->busiest_cpu = best.cpu;
    assessment->gathers =
        binomial_tail(best.sites, best.sites + best.elsewhere, gathered) / usage.even <= NAMING_P;
}
