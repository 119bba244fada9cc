/* The steps of verdicts_new, which docs/epidemiology.md explains.
 *
 * Each episode of a machine is of one kind and on one CPU. kinds.c and placement.c say how likely that was on
 * a healthy machine, given the fleet and the machine's own past. faults.c says how much likelier some fault
 * would have made the whole sequence, and succession.c does so for a series of virtual machines. */
#pragma once

#include "epidemiology/hosts/verdicts.h"

/* Fewer episodes than this at one site of a machine are nothing out of the way. */
enum { LEAST_AT_ONE_SITE = 3 };

/* The model makes many passes over these, so they repeat what it needs of the episode each time. */
struct observation {
    const struct episode *episode;
    uint32_t site, cluster, build; /* their indexes */
    uint32_t program;              /* its ordinal; 0 if it is unknown */
    uint32_t to_next;              /* how far on its host's next observation is; 0 for the last */
    int32_t cpu;
    float kind_chance;
    float cpu_chance;                     /* 0 if its CPU is no evidence */
    uint32_t on_cpu, on_cpu_with_program; /* the host's earlier episodes there */
    uint8_t mechanism;                    /* an enum mechanism */
    uint8_t kind;                         /* an enum crash_kind */
    bool first_at_site;                   /* on its machine */
    bool has_cpu;                         /* its CPU is known, and it continues no burst there */
};

/* One host's observations on one machine, in time order. */
struct stay {
    const struct life *life;
    struct observation *first;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is a name
#define FOR_EACH_OF_STAY(each, stay) \
    for (struct observation *each = (stay)->first; each; each = each->to_next ? each + each->to_next : NULL)
// NOLINTEND(bugprone-macro-parentheses)

struct observations {
    struct observation *items;
    size_t count;
};

/* A machine, while it is being judged. */
struct candidate {
    struct assessment *assessment;
    struct observations observations; /* in time order */
    struct {
        struct stay *items;
        size_t count;
    } stays;                   /* of those of its hosts that have observations */
    uint32_t place, cpu_model; /* indexes, 0 if unknown */
    double prior;              /* its share of the chance of a false accusal; they add up to 1 */
    double ratio;              /* how much likelier a fault makes its episodes than health does */
    double hardware_ratio;     /* the same, for faults of the whole machine with a hardware mechanism */
    double odds;               /* `prior` times `ratio`, or what its succession gives if that is more */
    bool crashes_more;         /* than it did, or at one site than others do */
    bool cleared;              /* the first round found nothing against it, so the others pass it by */
    bool set_aside;            /* it may be faulty, so it does not show what healthy machines do */
    uint32_t rare_faults;      /* its episodes of KIND_RARE_MEMORY */
    double expected_rare_faults;
};

struct model {
    struct verdicts *verdicts;
    const struct population *population;
    struct candidate *items; /* by each machine's index */
    size_t count;
    struct observations observations;
    size_t programs, cpu_models; /* their ordinals are less */
    struct arena arena;
    text_list places;         /* by index; the first is "" */
    uint32_t *set_aside_with; /* by a site's index: how many of the machines that have it are set aside */
    uint32_t hardware_sites;  /* episodes of a hardware kind, on the other machines */
    double shape;             /* of the gamma distribution by which healthy machines' shares differ */
};

/* observations.c. Sets all of a model but the chances and what follows from them. */
struct model model_of(struct verdicts *verdicts);
void model_release(struct model *model);
#define model_release_guard model_release

/* kinds.c. Sets each observation's kind and kind_chance, and each assessment's rare sites. */
void weigh_kinds(struct model *model);
/* From how the machines' rare memory faults differ. */
double estimate_shape(const struct model *model);

/* placement.c. How the fleet's programs are spread over CPUs. */
struct placements *placements_new(struct model *model);
void placements_free(struct placements *placements);
/* Sets each observation's cpu_chance. */
void weigh_placements(struct placements *placements);
/* How many logical CPUs a host is taken to have. */
int32_t placements_cpus(const struct placements *placements, const struct life *life);

/* faults.c. Sets each candidate's ratios and odds, and its assessment's evidence. */
void weigh_faults(struct model *model, const struct placements *placements);

/* succession.c. Finds the successions, and raises their members' odds. */
void weigh_successions(struct model *model);
void successions_clear(struct verdicts *verdicts);
