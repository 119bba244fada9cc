/* Which machines are faulty. docs/epidemiology.md explains the method, and model.h lists its steps. */
#pragma once

#include "epidemiology/hosts/summary.h"
#include "epidemiology/population/population.h"
#include "epidemiology/summary.h"

/* What an episode's site and mechanism say. A site is rare if few machines have it. */
enum crash_kind {
    KIND_COMMON,
    KIND_RARE_OTHER,  /* such as an abort, which a host that lacks memory does in many places */
    KIND_RARE_MEMORY, /* a memory fault at a rare site */
    KIND_ENDEMIC,     /* a hardware mechanism, at a site that makes it on many machines */
    KIND_SLIP,        /* this and the next two are hardware mechanisms at a rare site */
    KIND_FLIP,
    KIND_IMPOSSIBLE,
    KINDS,
    KIND_REPEAT = KINDS, /* it would be of a kind after the first, but the machine has just shown that */
};

static inline bool kind_is_hardware(enum crash_kind kind)
{
    return kind >= KIND_ENDEMIC && kind < KINDS;
}

/* An episode that speaks against its machine. */
struct exhibit {
    const struct episode *episode;
    enum crash_kind kind;
    double kind_chance; /* on a healthy machine */
    bool on_core;       /* it was on one of the assessment's `cpus` */
    const char *id;     /* of its first crash; NULL until verdicts_name_crashes */
};
typedef VECTOR(struct exhibit) exhibit_list;

/* Short-lived hosts that followed each other in one place. */
struct succession {
    VECTOR(struct assessment *) members; /* in time order */
    const char *place;                   /* "" if nothing names one */
};

enum grounds {
    GROUNDS_NONE,
    GROUNDS_CRASHES,   /* they stand out from the whole fleet's */
    GROUNDS_REPORTS,   /* its hardware has reported errors */
    GROUNDS_BOTH,      /* that, and its crashes stand out among the machines that have */
    GROUNDS_UNCOMPARED /* it has hardware mechanisms at several sites, in builds that few others run */
};

struct assessment {
    const struct machine *machine;
    enum verdict verdict; /* never VERDICT_DRAINED */
    enum grounds grounds;
    bool too_little_data;
    double p;                                /* that any healthy machine of the fleet would look as bad */
    int64_t since;                           /* the first evidence */
    bool has_reported, has_reported_a_fault; /* its hardware has: enough to watch it, and to accuse it */
    exhibit_list machine_checks;
    exhibit_list exhibits; /* in time order */
    uint32_t episodes;     /* since the first exhibit */
    struct {
        const struct life *life; /* NULL if no core is to blame */
        int32_t cpus[2];         /* the busier of its threads, then the other or -1 */
        int32_t of;              /* the host's CPUs */
        uint32_t episodes;       /* of that host with a known CPU, since the first exhibit on the core */
        bool at_one_site;        /* only the episodes at the exhibits' site were counted */
    } core;
    struct succession *succession; /* that it is in, or NULL */
    uint32_t rare_sites;
    double expected_rare_sites;
};

struct verdicts {
    const struct population *population;
    struct assessment *items; /* by each machine's index */
    size_t count;
    bool too_little_data; /* in the fleet as a whole */
    int64_t exported;     /* when the whole inventory ends, if several hosts end with it; else NO_TIME */
    VECTOR(struct succession *) successions;
    struct arena arena;
};

/* The chance of accusing any healthy machine of a fleet. */
#define FALSE_ACCUSAL 0.01

struct verdicts *verdicts_new(const struct population *population);
void verdicts_free(struct verdicts *verdicts);
DEFINE_GUARD(struct verdicts *, verdicts_free)
/* Looks up the exhibits' ids, in the transaction that the population was read in. */
MUST_CHECK bool verdicts_name_crashes(struct verdicts *verdicts, struct store *store, struct error *error);

/* That of the machine on which the life last ran. */
static inline const struct assessment *assessment_of(const struct verdicts *verdicts, const struct life *life)
{
    return &verdicts->items[life->machine->index];
}

/* Whether an episode fell on a suspect machine, drained since or not. */
bool on_suspect(const struct verdicts *verdicts, const struct episode *episode);
/* The verdict of a life: its machine's, unless it had ended before the trouble began or is drained. */
enum verdict verdict_of(const struct verdicts *verdicts, const struct life *life);
/* When a life is taken to end; INT64_MAX if it has no end. */
int64_t end_of(const struct verdicts *verdicts, const struct life *life);

/* reasons.c. A life's row of the snapshot, with its texts in the arena. */
struct host_summary summarize_host(const struct verdicts *verdicts, const struct life *life,
                                   struct arena *arena);
/* findings.c. Adds one for each of the gravest suspect machines and successions. */
void add_hardware_findings(finding_list *findings, const struct verdicts *verdicts, struct arena *arena);
