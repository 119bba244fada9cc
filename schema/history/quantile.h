/* Medians and other quantiles of numbers, none of which is NAN. */
#pragma once

#include "base/common.h"

void sort_values(double *values, size_t count);
/* The value below which that share of some sorted values lies; NAN if there are none. */
double quantile_of(const double *sorted, size_t count, double share);
