/* Series and their levels as a reader wants them. */
#pragma once

#include "epidemiology/words.h"
#include "schema/history/series.h"

/* "memory pressure (full)", "RoCE congestion notices sent, mlx5_2/1" */
const char *series_title(struct arena *arena, const char *name);
/* "12%", "1.2 GB/s", "340/s", "3.0/min"; "?" for NAN */
struct phrase level_text(const struct series *series, double level);
