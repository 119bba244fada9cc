/* Every crash and host, in memory, in the shape that the statistics want. */
#pragma once

#include "base/map.h"
#include "base/time.h"
#include "base/vector.h"
#include "epidemiology/hosts/summary.h"
#include "epidemiology/population/mechanism.h"
#include "epidemiology/population/traits.h"
#include "epidemiology/table/members.h"

/* Crashes of one kind on one host, each within this of the last, are one episode. */
#define EPISODE_GAP HOUR
enum { MOST_CPUS = 65536 };

/* What an agent said of its host until it sent other labels. */
struct earlier_traits {
    int64_t until;
    struct trait_set traits;
};

struct episode_run {
    struct episode *items;
    size_t count;
};

/* One life of a host name: a row of the inventory, or else a stretch of time that no row covers. What is read
 * for each episode comes first. */
struct life {
    struct window alive;
    bool listed;    /* in the inventory */
    bool age_known; /* it began after the inventory did */
    uint32_t index;
    double price;                          /* of an hour; NAN if unknown */
    struct trait_set traits;               /* the latest */
    VECTOR(struct earlier_traits) earlier; /* in time order */
    const char *name, *cpu_model, *labels, *physical_host;
    int64_t cpus;                /* 0 if unknown */
    double weight;               /* 1 if unknown */
    struct machine *machine;     /* the last that it ran on */
    struct episode_run episodes; /* on that one */
    const struct mark *mark;     /* the last */
    uint32_t crashes;
    int64_t last_crash;
};

struct mark {
    const char *name; /* of the host or the physical host that was marked */
    int64_t time;
    bool repaired; /* else drained */
};

static inline const char *mark_word(const struct mark *mark)
{
    return mark->repaired ? "repaired" : "drained";
}

/* A machine's EDAC and machine-check counts, since any repair. */
struct hardware_reports {
    double counts[REPORT_KINDS];
    int64_t since;
    double in_worst_day, in_last_day; /* corrected errors */
    uint32_t occasions;               /* of the other kinds, each a day or more after the last */
    int64_t last_day, last_occasion;
};

/* What can be faulty: a physical host where that is known, else one life. */
struct machine {
    double exposure; /* weight times hours, within the population's span */
    struct episode_run episodes;
    uint32_t index;
    bool physical;
    int64_t repaired; /* when it last was, or NO_TIME */
    const char *name;
    VECTOR(struct life *) lives;      /* that ever ran on it */
    const struct mark *mark;          /* the last that holds for all of it */
    struct hardware_reports *reports; /* NULL if there are none */
};

enum grouping { BY_CLUSTER, BY_LABEL, BY_SYMBOL, BY_SITE /* label and symbol */, GROUPINGS };

struct population_group {
    const char *name;      /* a cluster's id; NULL for the crashes that have no symbol */
    const char *signature; /* of a cluster */
    uint32_t number;       /* of a cluster, in the store */
    uint32_t index;        /* among its grouping */
    uint32_t crashes;
    uint32_t machines; /* on which it was seen */
    const struct machine *last_machine;
};

/* Where crashes are selected, a type that has none of them has no mechanism, nor names for its cluster and
 * symbol. */
struct crash_type {
    struct population_group *group[GROUPINGS];
    enum mechanism mechanism;
    const char *mechanism_name; /* the label, or the tag that made it MECHANISM_HARDWARE */
    uint32_t index;
};

struct population_build {
    struct trait *program, *id; /* NULL if unknown */
    const char *release;        /* only where crashes are only counted; a build then comes once for each */
    struct window seen;
    uint64_t crashes;
    uint32_t index;
};

/* What a crash itself tells of its software and its place. Crashes that tell the same share one. */
struct own_traits {
    struct population_build *build;
    const struct trait_set *labels, *modules;
    struct trait *cpu_model;
    bool in_ci;
};

/* A crash loop is one observation. The first crash speaks for the rest. */
struct episode {
    int64_t time, last;      /* or NO_TIME */
    struct life *life;       /* NULL if the host is unknown */
    struct machine *machine; /* likewise */
    const struct crash_type *type;
    const struct own_traits *own;
    int32_t cpu; /* -1 if unknown */
    uint32_t crashes : 28;
    uint32_t control : 1; /* it may stand in for exposure, where other crashes are the baseline */
    uint32_t selected : 1;
    uint32_t before_repair : 1;
    uint32_t on_suspect : 1; /* set once the verdicts are known */
    uint32_t number;         /* of its first crash */
    uint32_t ci_job;         /* 0 outside CI. There, a host is thrown away, and so taken as unknown */
};
typedef VECTOR(struct episode) episode_list;

/* The listed hosts' weight from `time` to the next step, and their exposure before it. */
struct exposure_step {
    int64_t time;
    double weight, before;
};

/* Which crashes a population was loaded from, within its span. */
enum population_extent {
    EXTENT_FLEET,   /* all, or a fair sample of them */
    EXTENT_PART,    /* those of some places, builds or hours, whose exposure the inventory does not tell */
    EXTENT_UNKNOWN, /* the selected ones were chosen by place or time, and the others were not */
};

struct population {
    struct arena arena;
    /* The types and groups lie close together, apart from their texts. */
    struct arena type_arena, texts;
    struct window span;    /* from the first crash to the last, less strays */
    episode_list episodes; /* by machine, then life, type and time */
    int64_t latest;        /* when the last episode began, less strays; or NO_TIME */

    VECTOR(const struct episode *) by_time; /* those that are dated */
    VECTOR(struct life *) lives;
    VECTOR(struct machine *) machines;
    VECTOR(struct population_group *) groups[GROUPINGS];
    VECTOR(struct population_build *) builds;
    uint32_t machine_digits; /* in the number of machines */
    struct trait_table traits;
    uint64_t crash_count, placed, listed; /* all crashes, those with a host, and those with a listed one */
    uint64_t in_ci;                       /* crashes whose hosts were left out */

    enum population_extent extent;
    bool by_inventory; /* the baseline: it covers most crashes */
    double exposure;   /* of all machines */
    double period_exposure[PERIODS];
    VECTOR(struct exposure_step) timeline;
};

struct population_options {
    const struct crash_table *table;
    const member_list *members;       /* the crashes */
    struct window window;             /* of the hardware's reports */
    const struct value_set *selected; /* the numbers of the crashes that get `selected`; or NULL */
    enum population_extent extent;
    bool only_count;   /* it will not be prepared, and tells builds apart by release too */
    bool with_symbols; /* else its types are in no group BY_SYMBOL or BY_SITE */
    bool with_ci;      /* the hosts of crashes with the label `ci` count as any others */
};

/* Call it inside the table's read transaction. The population keeps nothing of the table. Each crash
 * is an episode so far, with its life and machine. */
struct population *population_load(struct store *store, const struct population_options *options,
                                   struct error *error);
/* Folds crash loops, and works out the rest of what the statistics need. */
void population_prepare(struct population *population);
/* The last step, which cohorts need and verdicts do not. It writes only to the traits and their dimensions.
 */
void population_count_traits(struct population *population);
void population_free(struct population *population);
DEFINE_GUARD(struct population *, population_free)

/* Replaces the contents of `traits` with the episode's: the inventory's, then the crash's own. */
void episode_traits(const struct population *population, const struct episode *episode, trait_list *traits);
bool episode_has(const struct population *population, const struct episode *episode,
                 const struct trait *trait);

/* It has a time, and not one from a clock that runs far ahead. */
static inline bool episode_is_dated(const struct population *population, const struct episode *episode)
{
    return episode->time != NO_TIME && episode->time <= population->latest;
}

static inline bool episode_is_listed(const struct episode *episode)
{
    return episode->life && episode->life->listed;
}

/* Those that the inventory gives it at a time. They are the latest for NO_TIME. */
static inline const struct trait_set *traits_at(const struct life *life, int64_t time)
{
    FOR_EACH (earlier, &life->earlier)
        if (time < earlier->until && time != NO_TIME)
            return &earlier->traits;
    return &life->traits;
}

/* The later of its own last mark and its machine's; or NULL. */
static inline const struct mark *mark_of(const struct life *life)
{
    const struct mark *own = life->mark, *shared = life->machine->mark;
    return own && (!shared || own->time >= shared->time) ? own : shared;
}

/* GCC takes a function that only prefetches for one without effect, and drops its calls unless it is inlined
 * first. */
#define PREFETCHER static inline __attribute__((always_inline)) void

PREFETCHER prefetch_episode(const struct episode *episode)
{
    __builtin_prefetch(episode);
    __builtin_prefetch(&episode->ci_job);
}

/* For a walk through scattered episodes, which ends at `end`: fetches what it will soon reach. */
PREFETCHER prefetch_ahead(const struct episode *const *at, const struct episode *const *end)
{
    if (end - at > 16)
        prefetch_episode(at[16]);
    if (end - at > 6 && at[6]->life) {
        __builtin_prefetch(at[6]->life);
        __builtin_prefetch(&at[6]->life->earlier.count);
        __builtin_prefetch(at[6]->machine);
    }
}

/* Weight times hours, of one life within a window. */
double life_exposure(const struct life *life, struct window window);
/* The listed hosts' exposure from the start of the span to a time. */
double exposure_until(const struct population *population, int64_t time);
/* Which of the span's PERIODS equal parts holds a time. */
size_t period_of(const struct population *population, int64_t time);
