/* A ticket in a worker's hands, with what the worker knows of it. */
#pragma once

#include "ingest/queue/consumer.h"
#include "ingest/queue/ticket.h"
#include "ingest/store/ledger.h"

struct errand {
    struct lease *lease;
    struct ticket ticket;
    struct ledger_entry ledger;
    const struct input *input; /* once the pipeline has it */
    bool suspect;              /* its tries are spent, and no worker has lived to say why */
};
typedef VECTOR(struct errand *) errand_list;

/* Leaves the lease unsettled. */
void errand_free(struct errand *errand);
DEFINE_GUARD(struct errand *, errand_free)

/* Whether an input of that stamp is to be read, given what the service has read before. */
bool errand_is_due(const struct errand *errand, const struct reading_options *options, uint64_t stamp);
/* Whether it is a suspect that has had its last try: the failure that was stored before that is still there.
 */
bool errand_is_condemned(const struct errand *errand);
/* A new result that holds only that failure. */
struct result *errand_failed(const struct errand *errand, const char *reason, bool passing);

void errands_release(errand_list *errands);
#define errands_release_guard errands_release
struct errand *errands_take(errand_list *errands, size_t index);
/* The index of the errand of that input, which must be there. */
size_t errands_find(const errand_list *errands, const struct input *input);
/* The size of their inputs. */
double errands_bytes(const errand_list *errands);
