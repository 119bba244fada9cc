/* A ticket in a worker's hands, with what the worker knows of it. */
#pragma once

#include "ingest/queue/consumer.h"
#include "ingest/queue/ticket.h"
#include "ingest/store/ledger.h"

struct work_item {
    struct lease *lease;
    struct ticket ticket;
    struct ledger_entry ledger;
    const struct input *input; /* once the pipeline has it */
    bool suspect;              /* its tries are spent, and no worker has lived to say why */
};
typedef VECTOR(struct work_item *) work_item_list;

/* Leaves the lease unsettled. */
void work_item_free(struct work_item *work_item);
DEFINE_GUARD(struct work_item *, work_item_free)

/* Whether an input of that stamp is to be read, given what the service has read before. */
bool work_item_is_due(const struct work_item *work_item, const struct reading_options *options,
                      uint64_t stamp);
/* Whether it is a suspect that has had its last try: the failure that was stored before that is still there.
 */
bool work_item_is_condemned(const struct work_item *work_item);
/* A new result that holds only that failure. */
struct result *work_item_failed(const struct work_item *work_item, const char *reason, bool transient);

void work_items_release(work_item_list *work_items);
#define work_items_release_guard work_items_release
struct work_item *work_items_take(work_item_list *work_items, size_t index);
/* The index of the work item of that input, which must be there. */
size_t work_items_find(const work_item_list *work_items, const struct input *input);
/* The size of their inputs. */
double work_items_bytes(const work_item_list *work_items);
