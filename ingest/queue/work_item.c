#include "ingest/queue/work_item.h"

void work_item_free(struct work_item *work_item)
{
    ticket_release(&work_item->ticket);
    free(work_item);
}

void work_items_release(work_item_list *work_items)
{
    FOR_EACH (work_item, work_items)
        work_item_free(*work_item);
    vector_release(work_items);
}

struct work_item *work_items_take(work_item_list *work_items, size_t index)
{
    struct work_item *work_item = work_items->items[index];
    vector_remove(work_items, index);
    return work_item;
}

size_t work_items_find(const work_item_list *work_items, const struct input *input)
{
    size_t index = 0;
    while (work_items->items[index]->input != input)
        index++;
    return index;
}

double work_items_bytes(const work_item_list *work_items)
{
    double bytes = 0;
    FOR_EACH (work_item, work_items)
        bytes += (double)(*work_item)->ticket.entry.size;
    return bytes;
}

bool work_item_is_due(const struct work_item *work_item, const struct reading_options *options,
                      uint64_t stamp)
{
    struct reading_options scratch;
    struct selection selection = ticket_selection(&work_item->ticket, options, &scratch);
    return !stamp || selection.again || selection_wants(&selection, &work_item->ledger, stamp);
}

bool work_item_is_condemned(const struct work_item *work_item)
{
    const struct ledger_entry *ledger = &work_item->ledger;
    return work_item->suspect && ledger->failed_at.known && !ledger->transient &&
           ledger->failed_at.value >= work_item->ticket.began;
}

struct result *work_item_failed(const struct work_item *work_item, const char *reason, bool transient)
{
    struct result *result = result_new(input_new(work_item->ticket.entry.source));
    result->input->stamp = work_item->ticket.entry.stamp;
    result_add_failure(result, result->input->source, reason, transient);
    return result;
}
