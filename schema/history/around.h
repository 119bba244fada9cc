/* What a host was going through before a crash, against what is usual for it. */
#pragma once

#include "record/record.h"
#include "schema/history/rates.h"
#include "schema/samples/samples.h"

/* What is compared: the last STRETCH before the crash, with each other STRETCH within USUAL_REACH of it. */
#define STRETCH THINNED_STEP
#define USUAL_REACH (12 * HOUR)
/* What is charted, and no part of the usual. */
#define LEAD_UP (30 * MINUTE)
#define AFTERMATH (5 * MINUTE)

/* A file's time is when the core had been written, which itself causes pressure: this is before it began. */
int64_t time_of_fault(int64_t time, const char *time_from, int64_t core_size);

/* Declare one as `struct surroundings around = {time}`. */
struct surroundings {
    int64_t time;
    bool brief;          /* it is only to be compared, so the lead-up and the averages are not needed */
    struct history near; /* every sample of the lead-up and the aftermath */
    struct history far;  /* in outline; empty if `near` is */
    rate_list rates;     /* of the last track that was compared, in `near` */
    rate_list far_rates;
    VECTOR(double) stretches; /* that track's usual ones, in rising order */
};

/* `only` is as in struct history_request. */
MUST_CHECK bool surroundings_load(struct series_table *table, const char *host, const text_list *only,
                                  struct surroundings *around, struct error *error);
void surroundings_release(struct surroundings *around);
#define surroundings_release_guard surroundings_release

/* Each is NAN if there are too few samples. */
struct comparison {
    double before;           /* the mean of the last stretch */
    double usual, low, high; /* the median of the other stretches, and their 10th and 90th percentiles */
    double percentile;       /* of `before` among them, from 0 to 100; a tie counts half */
    double cover;            /* the part of the last stretch that `before` is known for */
};

/* `track` is one of `near`. */
struct comparison surroundings_compare(struct surroundings *around, const struct track *track);
