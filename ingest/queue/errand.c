#include "ingest/queue/errand.h"

void errand_free(struct errand *errand)
{
    ticket_release(&errand->ticket);
    free(errand);
}

void errands_release(errand_list *errands)
{
    FOR_EACH (errand, errands)
        errand_free(*errand);
    vector_release(errands);
}

struct errand *errands_take(errand_list *errands, size_t index)
{
    struct errand *errand = errands->items[index];
    vector_remove(errands, index);
    return errand;
}

size_t errands_find(const errand_list *errands, const struct input *input)
{
    size_t index = 0;
    while (errands->items[index]->input != input)
        index++;
    return index;
}

double errands_bytes(const errand_list *errands)
{
    double bytes = 0;
    FOR_EACH (errand, errands)
        bytes += (double)(*errand)->ticket.entry.size;
    return bytes;
}

bool errand_is_due(const struct errand *errand, const struct reading_options *options, uint64_t stamp)
{
    struct reading_options scratch;
    struct selection selection = ticket_selection(&errand->ticket, options, &scratch);
    return !stamp || selection.again || selection_wants(&selection, &errand->ledger, stamp);
}

bool errand_is_condemned(const struct errand *errand)
{
    const struct ledger_entry *ledger = &errand->ledger;
    return errand->suspect && ledger->failed_at.known && !ledger->passing &&
           ledger->failed_at.value >= errand->ticket.began;
}

struct result *errand_failed(const struct errand *errand, const char *reason, bool passing)
{
    struct result *result = result_new(input_new(errand->ticket.entry.source));
    result->input->stamp = errand->ticket.entry.stamp;
    result_add_failure(result, result->input->source, reason, passing);
    return result;
}
