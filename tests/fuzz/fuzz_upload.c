/* What a client sends the service: an item of a batch of records, a query or a form, and base64. */
#include "fuzz.h"

#include "base/encoding.h"
#include "server/intake/item.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *text = arena_copy_span(&arena, data, size);
    struct receipt_parcel upload = {0};
    struct error error;
    if (item_parse(text, size, &upload, &error) != (upload.parcel.result != NULL))
        abort();
    result_free(upload.parcel.result);

    /* Answers repeat them, and JSON takes only UTF-8. */
    GUARD(vector_release) parameter_list parameters = {0};
    if (parameters_parse(&arena, text, &parameters)) {
        FOR_EACH (each, &parameters) {
            GUARD(json_decref) json_t *pair = json_pack("[ss]", each->key, each->value);
            if (!pair)
                abort();
        }
    }
    size_t decoded;
    if (base64_to_bytes(&arena, text, &decoded) && decoded > size)
        abort();
    return 0;
}
