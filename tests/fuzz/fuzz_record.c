/* A record from JSON and from its packed form, and a time from text. A record must survive a round trip. */
#include "fuzz.h"

#include "base/time.h"
#include "record/json.h"
#include "record/pack.h"
#include "rules/evidence.h"

static void check_round_trip(const struct record *record)
{
    GUARD(buffer_release) struct buffer packed = {.limit = 64 * MIB};
    record_pack(record, &packed);
    struct cursor bytes = cursor_over(packed.data, packed.size);
    GUARD(record_free) struct record *copy = record_unpack(&bytes);
    if (!copy)
        abort();
    GUARD(json_decref) json_t *before = record_to_json(record);
    GUARD(json_decref) json_t *after = record_to_json(copy);
    if (!json_equal(before, after))
        abort();
}

/* yajl also takes a form feed and a vertical tab for spaces, and jansson overlooks a NUL after a number. */
static void check_as_strict_as_jansson(const struct json_node *tree, const char *text, size_t size)
{
    if (memchr(text, '\f', size) || memchr(text, '\v', size) || memchr(text, 0, size))
        return;
    GUARD(json_decref) json_t *json = json_loadb(text, size, 0, NULL);
    if (!json != !tree)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    GUARD(arena_release) struct arena arena = {0};
    int64_t time;
    if (time_parse(arena_copy_span(&arena, data, MIN(size, 64)), &time, NULL) && time > 8000000000 * SECOND)
        abort();
    record_free(record_unpack(&(struct cursor){data, size}));

    const struct json_node *object = json_tree_parse(&arena, (const char *)data, size, NULL);
    check_as_strict_as_jansson(object, (const char *)data, size);
    GUARD(record_free) struct record *record = object ? record_from_json(object, NULL) : NULL;
    GUARD(vector_release) text_list sentences = {0};
    if (record) {
        check_round_trip(record);
        evidence_verdict(&arena, record);
        evidence_list(&arena, record, &sentences);
    }
    return 0;
}
