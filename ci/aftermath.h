/* The end of `run`: every death in the tree is delivered, excused or reported as having left no core. */
#pragma once

#include "ci/delivery.h"
#include "ci/report/wording.h"
#include "ci/supervise/supervise.h"

struct aftermath {
    struct deaths *deaths;
    const struct ending *ending;
    struct reading_options *reading;         /* of the delivery; it gets the binaries that were kept */
    const struct delivery_options *delivery; /* whose callbacks are told of everything; `admit` is not used */
    void (*coreless)(void *context, const struct coreless *death); /* with the delivery's context */
    bool keep;   /* cores stay, even once they have been uploaded */
    bool failed; /* set at the first failure, after which every core stays */
};

/* First, the deaths that left a core. It marks those whose core is needless now. */
struct delivery_tally aftermath_deliver(struct aftermath *aftermath);
/* Then the others. */
void aftermath_account(struct aftermath *aftermath);

/* After both: whether the command itself died of a crash that is known or expected. Its status then says
 * nothing but that, where any other failure may stand for tests that failed without crashing. */
bool aftermath_died_of_known_crash(const struct aftermath *aftermath);
