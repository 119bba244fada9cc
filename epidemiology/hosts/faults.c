/* How much likelier a fault makes a machine's episodes than health does. A fault begins at some episode, and
 * from then on causes a share of them, of its own kinds, either anywhere on the machine or on one core. The
 * ratio is averaged over all such faults, which pays for having looked at them all. */
#include "epidemiology/hosts/model.h"

#include "base/system/parallel.h"
#include "epidemiology/keyed.h"

#include <math.h>

enum { SHARES = 4, KNOWN_POWERS = 256, MACHINES_A_JOB = 256 };
static const double SHARE_VALUES[SHARES] = {0.95, 0.6, 0.25, 0.04};
static const double FROM_THE_START = 0.25;
static const double MOST_RATIO = 1e100;
/* A core is blamed if that explains the episodes this much better than a fault of the whole machine does. */
static const double NAMING_RATIO = 10;
/* The exhibits of a machine whose ratio is less are never shown. */
static const double LEAST_TELLING_RATIO = 2;

/* Their priors add up to 1. */
static const struct fault_type {
    double on_machine, on_core; /* its priors */
    double kinds[KINDS];        /* the parts of its crashes that are of each kind */
    double like_any;            /* and the part that are like any others of the machine */
    bool is_hardware;           /* they all have a hardware mechanism */
} FAULT_TYPES[] = {
    {0.1, 0.04, {[KIND_SLIP] = 0.8, [KIND_ENDEMIC] = 0.2}, .is_hardware = true},
    {0.1, 0.02, {[KIND_FLIP] = 0.8, [KIND_ENDEMIC] = 0.2}, .is_hardware = true},
    {0.05,
     0.04,
     {[KIND_SLIP] = 0.2, [KIND_FLIP] = 0.3, [KIND_IMPOSSIBLE] = 0.4, [KIND_ENDEMIC] = 0.1},
     .is_hardware = true},
    {0.15, 0, {[KIND_RARE_MEMORY] = 0.85, [KIND_FLIP] = 0.12, [KIND_IMPOSSIBLE] = 0.03}},
    {0,
     0.15,
     {[KIND_RARE_MEMORY] = 0.5,
      [KIND_RARE_OTHER] = 0.3,
      [KIND_SLIP] = 0.02,
      [KIND_FLIP] = 0.06,
      [KIND_IMPOSSIBLE] = 0.02},
     .like_any = 0.1},
    {0, 0.35, .like_any = 1},
};
/* A core may get one instruction wrong, and so strike one site alone. Such faults have this part of the
 * priors. */
static const double ONE_SITE_PART = 0.35;
// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a name
#define FOR_EACH_FAULT_TYPE(type) \
    for (const struct fault_type *type = FAULT_TYPES; type < FAULT_TYPES + COUNT_OF(FAULT_TYPES); type++)
// NOLINTEND(bugprone-macro-parentheses)

/* Which CPUs a faulty core has. Linux numbers the two threads of a core half of the CPUs apart, and some
 * hypervisors number them side by side. */
enum reach { REACH_CPU, REACH_HALVES, REACH_NEIGHBOURS, REACHES };
static const double REACH_PRIORS[REACHES] = {0.45, 0.45, 0.1};

/* An episode that a fault could have caused. */
struct hit {
    const struct observation *observation;
    uint32_t position; /* among the episodes that could be told from the fault's */
    uint32_t core, site;
    double lift; /* its chance from the fault, over its chance on a healthy machine */
};
typedef VECTOR(struct hit) hit_list;

/* The one fault that adds most to a ratio. */
struct likeliest {
    double ratio, share;
    hit_list hits;
    uint32_t episodes;
    bool at_one_site;
};

struct fault_search {
    const struct placements *placements;
    double (*powers)[SHARES]; /* of 1 - share, below KNOWN_POWERS */
    keyed_list by_site;
    hit_list placed, by_core, hits;
    VECTOR(uint32_t) starts; /* of each core in by_core */
    bool at_one_site;        /* the episodes that are being searched */
    struct likeliest on_machine, on_core;
};

static double kind_lift(const struct fault_type *type, const struct observation *observation)
{
    if (observation->kind == KIND_REPEAT)
        return 1;
    double part = type->kinds[observation->kind];
    return type->like_any + (part > 0 ? part / observation->kind_chance : 0);
}

static const double *find_powers(size_t power, double powers[SHARES])
{
    for (size_t i = 0; i < SHARES; i++)
        powers[i] = pow(1 - SHARE_VALUES[i], (double)power);
    return powers;
}

/* Sets the highest ratio that the episodes have ever given, for each share. The fault was there from the
 * start or else began at any one episode. An episode that is no hit multiplies the ratio by 1 - share. */
static void follow_hits(const struct fault_search *search, uint32_t episodes, double *restrict highest)
{
    double start = (1 - FROM_THE_START) / episodes;
    double ratios[SHARES] = {FROM_THE_START, FROM_THE_START, FROM_THE_START, FROM_THE_START};
    uint32_t position = 0;
    FOR_EACH (hit, &search->hits) {
        uint32_t misses = hit->position - position;
        double computed[SHARES];
        const double *decays = misses < KNOWN_POWERS ? search->powers[misses] : find_powers(misses, computed);
        for (size_t i = 0; i < SHARES; i++) {
            double share = SHARE_VALUES[i], miss = 1 - share, decay = decays[i];
            double before = ratios[i] * decay + start * miss * (1 - decay) / share;
            ratios[i] = MIN((before + start) * (miss + share * hit->lift), MOST_RATIO);
            highest[i] = MAX(highest[i], ratios[i]);
        }
        position = hit->position + 1;
    }
}

/* Returns what the search's hits add to the machine's ratio. */
static double weigh_hits(const struct fault_search *search, uint32_t episodes, double prior,
                         struct likeliest *likeliest)
{
    double highest[SHARES] = {0}, ratio = 0;
    size_t best = 0;
    follow_hits(search, episodes, highest);
    for (size_t i = 0; i < SHARES; i++) {
        ratio += prior * highest[i] / SHARES;
        best = highest[i] > highest[best] ? i : best;
    }
    if (ratio > likeliest->ratio) {
        *likeliest =
            (struct likeliest){ratio, SHARE_VALUES[best], likeliest->hits, episodes, search->at_one_site};
        likeliest->hits.count = 0;
        FOR_EACH (hit, &search->hits)
            *vector_add(&likeliest->hits) = *hit;
    }
    return ratio;
}

static double weigh_machine(struct fault_search *search, struct candidate *candidate)
{
    double ratio = 0, hardware = 0, hardware_prior = 0;
    FOR_EACH_FAULT_TYPE (type) {
        if (type->on_machine == 0)
            continue;
        uint32_t episodes = 0;
        search->hits.count = 0;
        FOR_EACH (observation, &candidate->observations) {
            if (observation->kind == KIND_REPEAT)
                continue;
            double part = type->kinds[observation->kind];
            if (part > 0)
                *vector_add(&search->hits) =
                    (struct hit){observation, episodes, .lift = part / observation->kind_chance};
            episodes++;
        }
        double prior = type->on_machine;
        double added = search->hits.count ? weigh_hits(search, episodes, prior, &search->on_machine) : 0;
        ratio += added;
        hardware += type->is_hardware ? added : 0;
        hardware_prior += type->is_hardware ? prior : 0;
    }
    candidate->hardware_ratio = hardware / hardware_prior;
    return ratio;
}

static uint32_t core_of(enum reach reach, uint32_t cpu, uint32_t cpus)
{
    if (reach == REACH_CPU)
        return cpu;
    if (reach == REACH_NEIGHBOURS)
        return cpu / 2;
    uint32_t half = (cpus + 1) / 2;
    return cpu < half ? cpu : cpu - half;
}

/* Some of a host's episodes in time order, and the faults of a core that they are searched for. */
struct core_search {
    struct hit *items;
    size_t count;
    uint32_t cpus;
    double prior;
};

/* Puts the episodes into by_core, where those of each core stay in time order. */
static void sort_by_core(struct fault_search *search, const struct core_search *episodes, enum reach reach)
{
    while (search->starts.count <= episodes->cpus)
        vector_add(&search->starts);
    while (search->by_core.count < episodes->count)
        vector_add(&search->by_core);
    uint32_t *starts = memset(search->starts.items, 0, (episodes->cpus + 1UL) * sizeof *starts);
    FOR_EACH (hit, episodes) {
        hit->position = (uint32_t)(hit - episodes->items);
        hit->core = core_of(reach, (uint32_t)hit->observation->cpu, episodes->cpus);
        starts[hit->core + 1]++;
    }
    for (uint32_t core = 1; core < episodes->cpus; core++)
        starts[core] += starts[core - 1];
    FOR_EACH (hit, episodes)
        search->by_core.items[starts[hit->core]++] = *hit;
}

static double weigh_core(struct fault_search *search, const struct core_search *episodes, enum reach reach,
                         const struct hit *first, const struct hit *end)
{
    double threads = reach == REACH_CPU ? 1 : 2, ratio = 0;
    double prior = episodes->prior * REACH_PRIORS[reach] * fmin(threads / episodes->cpus, 1);
    FOR_EACH_FAULT_TYPE (type) {
        search->hits.count = 0;
        for (const struct hit *hit = first; type->on_core > 0 && hit < end; hit++) {
            double lift = kind_lift(type, hit->observation);
            if (lift > 0)
                *vector_add(&search->hits) = (struct hit){
                    hit->observation, hit->position, .lift = lift / threads / hit->observation->cpu_chance};
        }
        if (search->hits.count > 1)
            ratio += weigh_hits(search, (uint32_t)episodes->count, prior * type->on_core, &search->on_core);
    }
    return ratio;
}

static double weigh_cores(struct fault_search *search, const struct core_search *episodes)
{
    double ratio = 0;
    for (enum reach reach = 0; reach < REACHES; reach++) {
        sort_by_core(search, episodes, reach);
        const struct hit *last = search->by_core.items + episodes->count;
        for (const struct hit *first = search->by_core.items, *end = first; first < last; first = end) {
            while (end < last && end->core == first->core)
                end++;
            if (end - first > 1)
                ratio += weigh_core(search, episodes, reach, first, end);
        }
    }
    return ratio;
}

static void sort_by_site(struct fault_search *search)
{
    struct hit *placed = search->placed.items;
    keyed_reset(&search->by_site, search->placed.count);
    for (size_t i = 0; i < search->placed.count; i++)
        search->by_site.items[i] = (struct keyed){placed[i].site, placed[i].observation};
    keyed_sort(&search->by_site);
    FOR_EACH (each, &search->by_site)
        *placed++ = (struct hit){each->item, .site = (uint32_t)each->key};
}

/* A virtual machine numbers its own CPUs, so each host on a machine is searched apart: all its episodes, and
 * then those at each site. */
static double weigh_host(struct fault_search *search, const struct candidate *candidate,
                         const struct stay *stay)
{
    search->placed.count = 0;
    search->at_one_site = false;
    FOR_EACH_OF_STAY (observation, stay)
        if (observation->has_cpu)
            *vector_add(&search->placed) = (struct hit){observation, .site = observation->site};
    if (search->placed.count < 2)
        return 0;
    uint32_t cpus = (uint32_t)placements_cpus(search->placements, stay->life);
    double prior = 1 / (double)candidate->assessment->machine->lives.count;
    double ratio = weigh_cores(search, &(struct core_search){search->placed.items, search->placed.count, cpus,
                                                             prior * (1 - ONE_SITE_PART)});
    sort_by_site(search);
    GUARD(vector_release) VECTOR(struct core_search) sites = {0};
    struct hit *last = search->placed.items + search->placed.count;
    for (struct hit *first = search->placed.items, *end = first; first < last; first = end) {
        while (end < last && end->site == first->site)
            end++;
        if (end - first >= LEAST_AT_ONE_SITE)
            *vector_add(&sites) = (struct core_search){first, (size_t)(end - first), cpus};
    }
    search->at_one_site = true;
    double repeats = 0;
    FOR_EACH (site, &sites)
        repeats += (double)(site->count - LEAST_AT_ONE_SITE + 1);
    FOR_EACH (site, &sites) {
        site->prior = prior * ONE_SITE_PART * (double)(site->count - LEAST_AT_ONE_SITE + 1) / repeats;
        ratio += weigh_cores(search, site);
    }
    return ratio;
}

/* The hit at which the fault most likely began. */
static const struct hit *first_hit(const struct likeliest *fault)
{
    const struct hit *best = NULL;
    double evidence = 0, most = -INFINITY;
    for (size_t i = fault->hits.count; i--;) {
        const struct hit *hit = &fault->hits.items[i];
        if (i + 1 < fault->hits.count)
            evidence += (hit[1].position - hit->position - 1) * log1p(-fault->share);
        evidence += log(1 - fault->share + fault->share * hit->lift);
        if (evidence >= most) {
            most = evidence;
            best = hit;
        }
    }
    return best;
}

static void blame_core(struct assessment *assessment, const struct fault_search *search,
                       const struct hit *first)
{
    const struct likeliest *fault = &search->on_core;
    const struct episode *episode = first->observation->episode;
    int32_t other = -1, lead = 0;
    for (const struct hit *hit = first; hit < fault->hits.items + fault->hits.count; hit++) {
        int32_t cpu = hit->observation->episode->cpu;
        lead += cpu == episode->cpu ? 1 : -1;
        other = cpu == episode->cpu ? other : cpu;
    }
    assessment->core.life = episode->life;
    assessment->core.cpus[0] = lead >= 0 ? episode->cpu : other;
    assessment->core.cpus[1] = lead >= 0 ? other : episode->cpu;
    assessment->core.of = placements_cpus(search->placements, episode->life);
    assessment->core.at_one_site = fault->at_one_site;
    assessment->core.episodes = fault->episodes - first->position;
}

/* The exhibits are the likeliest fault's episodes, and all that have a hardware mechanism at a rare site. */
static void collect_exhibits(const struct fault_search *search, struct candidate *candidate)
{
    struct assessment *assessment = candidate->assessment;
    bool on_core = search->on_core.ratio > NAMING_RATIO * search->on_machine.ratio;
    const struct likeliest *fault = on_core ? &search->on_core : &search->on_machine;
    const struct hit *hit = candidate->ratio >= LEAST_TELLING_RATIO ? first_hit(fault) : NULL;
    assessment->exhibits.count = 0;
    assessment->episodes = 0;
    assessment->core.life = NULL;
    if (hit && on_core)
        blame_core(assessment, search, hit);
    FOR_EACH (observation, &candidate->observations) {
        bool is_hit = hit && hit < fault->hits.items + fault->hits.count && hit->observation == observation;
        if (is_hit || (kind_is_hardware(observation->kind) && observation->kind != KIND_ENDEMIC))
            *vector_add(&assessment->exhibits) = (struct exhibit){
                observation->episode, observation->kind, observation->kind_chance, is_hit && on_core};
        if (is_hit)
            hit++;
        assessment->episodes += assessment->exhibits.count > 0;
    }
}

static void fault_search_release_guard(struct fault_search *search)
{
    vector_release(&search->by_site);
    vector_release(&search->placed);
    vector_release(&search->by_core);
    vector_release(&search->hits);
    vector_release(&search->starts);
    vector_release(&search->on_machine.hits);
    vector_release(&search->on_core.hits);
}

struct fault_jobs {
    struct model *model;
    const struct placements *placements;
    double powers[KNOWN_POWERS][SHARES];
};

static void weigh_some(void *context, size_t job, UNUSED size_t thread)
{
    struct fault_jobs *jobs = context;
    GUARD(fault_search_release) struct fault_search search = {jobs->placements, jobs->powers};
    for (size_t i = job * MACHINES_A_JOB; i < MIN((job + 1) * MACHINES_A_JOB, jobs->model->count); i++) {
        struct candidate *candidate = &jobs->model->items[i];
        if (candidate->cleared)
            continue;
        search.on_machine.ratio = search.on_core.ratio = 0;
        candidate->ratio = weigh_machine(&search, candidate);
        FOR_EACH (stay, &candidate->stays)
            candidate->ratio += weigh_host(&search, candidate, stay);
        candidate->odds = candidate->prior * candidate->ratio;
        collect_exhibits(&search, candidate);
    }
}

void weigh_faults(struct model *model, const struct placements *placements)
{
    struct fault_jobs jobs = {model, placements};
    for (size_t power = 0; power < KNOWN_POWERS; power++)
        find_powers(power, jobs.powers[power]);
    parallel_for(model->count / MACHINES_A_JOB + 1, weigh_some, &jobs);
}
