/* What measure.c finds and metrics.c tests. */
#pragma once

#include "epidemiology/history/metrics.h"

enum { CUTS = 2 };
/* The parts of a host's time that count as extreme: the first finds modest rises, the second rare bursts. */
static const double CUT_SHARES[CUTS] = {0.1, 0.01};

/* One series before one episode, looking up or down. */
struct measure {
    const struct series *series;
    float before, usual;
    float chance[CUTS]; /* that a stretch of this host is extreme; ties make it less than the cut's share */
    bool extreme[CUTS];
    bool low;
};

struct measured {
    const struct episode *episode;
    struct measure *items;
    size_t count;
};

struct measurements {
    const struct population *population;
    struct series_table series;
    struct arena arena;
    struct measured **by_episode; /* by its place in the population; NULL if nothing was measured */
};
