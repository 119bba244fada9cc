/* Uploads of records, which were analyzed elsewhere. */
#include "ingest/specimen.h"
#include "ingest/symbols/symbol_store.h"
#include "schema/crashes/merge.h"
#include "server/api/routes.h"
#include "server/intake/item.h"
#include "server/work/upload_pool.h"

/* What one transaction takes of a body, so that memory is bounded and other uploads get their turn. */
#define TRANSACTION_BYTES (4 * MIB)
enum { TRANSACTION_ITEMS = 500 };

struct upload_batch {
    struct receipt receipt;
    size_t bytes, taken;
    struct map helpful; /* for each build and what it lacks: whether the symbol store has that */
};

static bool symbol_store_helps(struct upload_batch *batch, const struct record_module *module)
{
    bool lacks_binary = module->symbols == SYMBOLS_MISSING;
    if (!is_build_id(module->build_id) || (!lacks_binary && module->symbols != SYMBOLS_NAMES))
        return false;
    /* The key takes in the final NUL if the binary is lacking too. */
    struct map_entry *entry =
        map_add(&batch->helpful, module->build_id, strlen(module->build_id) + lacks_binary);
    if (!entry->value) {
        entry->value = arena_allocate(&batch->helpful.keys, 1, sizeof(bool));
        *(bool *)entry->value = symbol_store_improves(batch->receipt.exchange->server->symbol_store,
                                                      module->build_id, lacks_binary);
    }
    return *(bool *)entry->value;
}

/* Before it is stored, or a known crash of a stripped binary would be judged new. */
static void use_symbol_store(struct upload_batch *batch, struct finding *finding)
{
    bool helps = false;
    FOR_EACH (module, &finding->record->modules)
        helps = helps || (finding->specimen.size && symbol_store_helps(batch, module));
    if (!helps)
        return;
    struct input *input = input_new("specimen");
    input->version.size = known((int64_t)finding->specimen.size);
    input_add_piece(input, 0, finding->specimen.bytes, finding->specimen.size);
    GUARD(result_free)
    struct result *result = upload_pool_analyze(batch->receipt.exchange->server->upload_pool, input);
    if (!result || result->findings.count != 1)
        return;
    struct record *again = result->findings.items->record;
    again->id = record_text(again, finding->record->id);
    record_inherit_copy(again, finding->record);
    record_merge(again, finding->record);
    result->findings.items->record = finding->record;
    finding->record = again;
}

static bool take_item(void *context, const struct json_item *item)
{
    struct upload_batch *batch = context;
    struct receipt_parcel upload = {0};
    struct error error;
    if (!item_parse(item->text, item->size, &upload, &error)) {
        receipt_refuse(&batch->receipt, item->line, error.message);
        return true;
    }
    FOR_EACH (finding, &upload.parcel.result->findings)
        use_symbol_store(batch, finding);
    *vector_add(&batch->receipt.parcels) = upload;
    batch->taken++;
    if ((batch->bytes += item->size) < TRANSACTION_BYTES && batch->receipt.parcels.count < TRANSACTION_ITEMS)
        return true;
    batch->bytes = 0;
    return receipt_store(&batch->receipt);
}

void put_records(struct exchange *exchange)
{
    struct upload_batch batch = {0};
    struct receipt *receipt = &batch.receipt;
    if (receipt_open(receipt, exchange) && receipt_read_items(receipt, take_item, &batch) &&
        receipt_store(receipt))
        receipt_answer(receipt, receipt_json(receipt), batch.taken > 0);
    receipt_release(receipt);
    map_release(&batch.helpful);
}
