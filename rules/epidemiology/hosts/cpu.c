/* One bad core gathers rare sites on its number. So does software that is pinned there, but then the
 * machine's common crashes gather there too. */
#include "rules/epidemiology/hosts/evidence.h"
#include "rules/epidemiology/statistics.h"

#include <math.h>

/* How a healthy machine's software may be placed: the chance of it, and a favoured CPU's share under it. */
static const struct {
    double chance, share;
} PLACEMENTS[] = {{0.02, 0.9}, {0.05, 0.25}, {0.93, 0}};
enum { LEAST_SITES = 3 };
/* A CPU is named when chance would gather the sites on one as rarely as this. */
static const double NAMING_P = 0.001;

/* Where the fleet's common crashes happen, counted once for each machine and CPU. */
struct cpu_habits {
    uint32_t on[MOST_CPUS], total;
    uint32_t last_machine[MOST_CPUS];
    int32_t highest;
};

struct cpu_habits *cpu_habits_new(const struct population *population)
{
    struct cpu_habits *habits = NEW(struct cpu_habits);
    FOR_EACH (episode, &population->episodes) {
        if (episode->cpu < 0 || !episode->machine)
            continue;
        habits->highest = MAX(habits->highest, episode->cpu);
        if (!is_rare(population, episode) &&
            habits->last_machine[episode->cpu] != episode->machine->index + 1) {
            habits->last_machine[episode->cpu] = episode->machine->index + 1;
            habits->on[episode->cpu]++;
            habits->total++;
        }
    }
    return habits;
}

struct gathering {
    int32_t cpu;
    int64_t sites, elsewhere, since;
};

static bool counts(const struct rare_site *site)
{
    return site->episode->cpu >= 0 && (site->apart || site->episode->type->mechanism == MECHANISM_HARDWARE);
}

static struct gathering busiest_cpu(const struct assessment *assessment)
{
    struct gathering best = {.cpu = -1};
    int32_t highest = 0;
    FOR_EACH (site, &assessment->sites)
        highest = MAX(highest, site->episode->cpu);
    GUARD(free) uint32_t *on = must_allocate((size_t)highest + 1, sizeof *on);
    FOR_EACH (site, &assessment->sites) {
        best.elsewhere += counts(site);
        if (counts(site) && ++on[site->episode->cpu] > best.sites)
            best = (struct gathering){site->episode->cpu, best.sites + 1, best.elsewhere};
    }
    best.elsewhere -= best.sites;
    for (size_t i = assessment->sites.count; i--;)
        if (assessment->sites.items[i].episode->cpu == best.cpu)
            best.since = assessment->sites.items[i].episode->time;
    return best;
}

/* The CPU's share on a machine that pins nothing. */
static double even_share(const struct cpu_habits *habits, const struct machine *machine, int32_t cpu)
{
    int64_t listed = 0, seen = 0;
    FOR_EACH (life, &machine->lives)
        if ((*life)->cpus)
            listed = listed ? MIN(listed, (*life)->cpus) : (*life)->cpus;
    FOR_EACH (episode, &machine->episodes)
        seen = MAX(seen, episode->cpu + 1);
    double in_fleet = (habits->on[cpu] + 1.0) / (habits->total + habits->highest + 1.0);
    if (listed > cpu)
        return habits->total >= 20 * listed ? fmax(1.0 / listed, in_fleet) : 1.0 / listed;
    /* A machine that shows only its bad CPU may have as many as the others. */
    return fmax(in_fleet, machine->episodes.count >= 20 ? 1.0 / seen : 0);
}

/* The chance of each placement, given the CPUs of the machine's common crashes. */
static void weigh_placements(const struct population *population, const struct machine *machine, int32_t cpu,
                             double even, double *shares, double *chances)
{
    double on = 0, off = 0, logs[COUNT_OF(PLACEMENTS)], most = -INFINITY, sum = 0;
    FOR_EACH (episode, &machine->episodes)
        if (episode->cpu >= 0 && !is_rare(population, episode))
            *(episode->cpu == cpu ? &on : &off) += 1;
    for (size_t i = 0; i < COUNT_OF(PLACEMENTS); i++) {
        shares[i] = fmax(PLACEMENTS[i].share, even);
        logs[i] =
            log(PLACEMENTS[i].chance * even / shares[i]) + on * log(shares[i]) + off * log1p(-shares[i]);
        most = fmax(most, logs[i]);
    }
    for (size_t i = 0; i < COUNT_OF(PLACEMENTS); i++)
        sum += chances[i] = exp(logs[i] - most);
    for (size_t i = 0; i < COUNT_OF(PLACEMENTS); i++) {
        chances[i] /= sum;
        if (on + off >= 20)
            shares[i] = fmax(shares[i], on / (on + off));
    }
}

void test_cpus(const struct verdicts *verdicts, const struct cpu_habits *habits,
               const struct expectation *expectation, struct assessment *assessment)
{
    const struct machine *machine = assessment->machine;
    struct gathering best =
        assessment->sites.count >= LEAST_SITES ? busiest_cpu(assessment) : (struct gathering){0};
    double even = best.sites >= LEAST_SITES ? even_share(habits, machine, best.cpu) : 1;
    if (even >= 1)
        return;
    double shares[COUNT_OF(PLACEMENTS)], chances[COUNT_OF(PLACEMENTS)], p = 0, gathered = 0;
    weigh_placements(verdicts->population, machine, best.cpu, even, shares, chances);
    /* Its other CPUs may show that the machine is busier than it seemed. */
    int64_t among = expectation->among[TEST_ANY];
    double share = fmin(fmax(expectation->sites[TEST_ANY], best.elsewhere / (1 - even)) / among, 1);
    for (size_t i = 0; i < COUNT_OF(PLACEMENTS); i++) {
        /* With the whole of its builds' sites, a machine's load is in no doubt. */
        p += chances[i] / even *
             (share < 1
                  ? beta_binomial_tail(best.sites, among, share * shares[i], assessment->shape / (1 - share))
                  : binomial_tail(best.sites, among, shares[i]));
        gathered += chances[i] * shares[i];
    }
    assessment->tests[TEST_CPU] =
        (struct test_result){(uint32_t)best.sites, share * among * even, p * verdicts->count, best.since};
    assessment->busiest_cpu = best.cpu;
    assessment->gathers = binomial_tail(best.sites, best.sites + best.elsewhere, gathered) / even <= NAMING_P;
}
