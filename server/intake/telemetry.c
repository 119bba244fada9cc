/* What hosts say of themselves: samples, and the inventory. */
#include "base/text.h"
#include "epidemiology/inventory/inventory.h"
#include "schema/samples/samples.h"
#include "server/api/routes.h"
#include "server/http/access.h"
#include "server/intake/receipt.h"
#include "server/work/writer.h"

#define TRANSACTION_BYTES (4 * MIB)

struct posted_samples {
    struct receipt receipt;
    struct arena arena;
    sample_list samples;
    struct sample_counts counts, stored;
    size_t bytes, taken;
};

static bool put_batch(struct store *store, struct classifier *classifier, void *context, struct error *error)
{
    struct posted_samples *batch = context;
    (void)classifier;
    batch->counts = batch->stored;
    return samples_put(store, batch->samples.items, batch->samples.count, &batch->counts, error);
}

static bool store_batch(struct posted_samples *batch)
{
    struct exchange *exchange = batch->receipt.exchange;
    struct error error;
    if (batch->samples.count && !writer_run(exchange->server->writer, put_batch, batch, &error))
        return answer_fault(exchange, &error);
    batch->stored = batch->counts;
    batch->bytes = 0;
    sample_list_release(&batch->samples);
    arena_release(&batch->arena);
    return true;
}

static bool take_sample(void *context, const struct json_item *item)
{
    struct posted_samples *batch = context;
    struct sample sample = {0};
    struct error error;
    if (sample_parse(item->text, item->size, &batch->arena, &sample, &error)) {
        *vector_add(&batch->samples) = sample;
        batch->taken++;
    } else {
        sample_release(&sample);
        receipt_refuse(&batch->receipt, item->line, error.message);
    }
    return (batch->bytes += item->size) < TRANSACTION_BYTES || store_batch(batch);
}

void put_samples(struct exchange *exchange)
{
    struct posted_samples batch = {0};
    const struct sample_counts *counts = &batch.stored;
    if (receipt_open(&batch.receipt, exchange) && receipt_read_items(&batch.receipt, take_sample, &batch) &&
        store_batch(&batch))
        receipt_answer(&batch.receipt,
                       json_pack("{sI sI sI sI}", "samples", (json_int_t)counts->added + counts->repeated,
                                 "added", (json_int_t)counts->added, "repeated", (json_int_t)counts->repeated,
                                 "over_rate", (json_int_t)counts->over_rate),
                       batch.taken > 0);
    receipt_release(&batch.receipt);
    sample_list_release(&batch.samples);
    arena_release(&batch.arena);
}

struct inventory_job {
    const struct inventory *inventory;
    enum inventory_mode mode;
    struct inventory_counts counts;
};

static int store_inventory(struct store *store, void *context, struct error *error)
{
    struct inventory_job *job = context;
    return inventory_store(store, job->inventory, job->mode, &job->counts, error)
               ? 0
               : MHD_HTTP_INTERNAL_SERVER_ERROR;
}

static bool read_mode(struct exchange *exchange, enum inventory_mode *mode)
{
    const char *text = parameter(&exchange->query, "mode") ?: "add";
    *mode = !strcmp(text, "current")   ? INVENTORY_CURRENT
            : !strcmp(text, "replace") ? INVENTORY_REPLACE
                                       : INVENTORY_ADD;
    if (*mode == INVENTORY_ADD)
        return !strcmp(text, "add") ||
               refuse(exchange, MHD_HTTP_BAD_REQUEST, "mode is add, current or replace");
    return access_check_role(exchange, ROLE_FULL);
}

void put_inventory(struct exchange *exchange)
{
    const char *path = exchange->spool.path;
    struct inventory_job job = {0};
    struct error error;
    if (!read_mode(exchange, &job.mode))
        return;
    GUARD(inventory_free) struct inventory *inventory = inventory_read(&(text_list){&path, 1}, &error);
    if (!(job.inventory = inventory))
        refuse(exchange, MHD_HTTP_UNPROCESSABLE_CONTENT, "%s%s",
               text_starts_with(error.message, path) ? "the body" : "",
               error.message + (text_starts_with(error.message, path) ? strlen(path) : 0));
    else if (exchange_accept(
                 exchange, writer_run_alone(exchange->server->writer, store_inventory, &job, &error), &error))
        answer_json(
            exchange, MHD_HTTP_OK,
            json_pack("{sI sI}", "rows", (json_int_t)job.counts.rows, "ended", (json_int_t)job.counts.ended));
}
