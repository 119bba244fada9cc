#include "ingest/pool/protocol.h"

#include "record/pack.h"

void put_texts(struct buffer *out, const text_list *texts)
{
    put_number(out, texts->count);
    FOR_EACH (text, texts)
        put_text(out, *text);
}

void take_texts(struct cursor *in, struct arena *arena, text_list *texts)
{
    FOR_COUNT (in)
        *vector_add(texts) = arena_copy(arena, take_text(in) ?: "");
}

/* Both ends are one program, so the scalars cross as they lie, and the pointers are then replaced. */
void put_options(struct buffer *out, const struct child_options *options)
{
    buffer_append(out, options, sizeof *options);
    put_texts(out, &options->analyzer.symbols);
    put_text(out, options->analyzer.sysroot);
    put_text(out, options->analyzer.symbol_store);
    put_text(out, options->cache.folder);
    /* Every command uses the same one, and the child has no environment to find it by. */
    GUARD(arena_release) struct arena arena = {0};
    put_text(out, cache_folder_default(&arena, "builds"));
}

void take_options(struct cursor *in, struct arena *arena, struct child_options *options)
{
    cursor_read(in, options, sizeof *options);
    options->analyzer.symbols = (text_list){0};
    take_texts(in, arena, &options->analyzer.symbols);
    options->analyzer.sysroot = arena_copy(arena, take_text(in));
    options->analyzer.symbol_store = arena_copy(arena, take_text(in));
    options->cache.folder = arena_copy(arena, take_text(in));
    options->analyzer.build_cache = arena_copy(arena, take_text(in));
}

void put_ranges(struct buffer *out, const range_list *ranges)
{
    put_number(out, ranges->count);
    buffer_append(out, ranges->items, ranges->count * sizeof *ranges->items);
}

void take_ranges(struct cursor *in, range_list *ranges)
{
    FOR_COUNT (in)
        cursor_read(in, vector_add(ranges), sizeof *ranges->items);
}

void put_wishes(struct buffer *out, const wish_list *wishes)
{
    put_number(out, wishes->count);
    FOR_EACH (wish, wishes) {
        put_text(out, wish->build_id);
        put_number(out, wish->tier);
        put_number(out, wish->binary);
    }
}

void take_wishes(struct cursor *in, struct arena *arena, wish_list *wishes)
{
    FOR_COUNT (in) {
        struct symbol_wish *wish = vector_add(wishes);
        wish->build_id = arena_copy(arena, take_text(in) ?: "");
        wish->tier = cursor_uleb(in) % TIER_COUNT;
        wish->binary = cursor_uleb(in);
    }
}

void put_facts(struct buffer *out, const struct facts *facts)
{
    put_number(out, facts->list.count);
    FOR_EACH (fact, &facts->list) {
        put_number(out, fact->origin);
        put_text(out, fact->key);
        put_text(out, fact->value);
        put_number(out, fact->number);
    }
}

void take_facts(struct cursor *in, struct facts *facts)
{
    FOR_COUNT (in) {
        struct fact *fact = vector_add(&facts->list);
        fact->origin = cursor_uleb(in) % ORIGIN_COUNT;
        fact->key = arena_copy(&facts->arena, take_text(in) ?: "");
        fact->value = arena_copy(&facts->arena, take_text(in) ?: "");
        fact->number = (int64_t)cursor_uleb(in);
    }
}

void put_finding(struct buffer *out, const struct finding *finding)
{
    put_number(out, finding->quota_key);
    put_block(out, finding->specimen);
    record_pack(finding->record, out);
}

void take_finding(struct cursor *in, struct arena *arena, struct finding *finding)
{
    finding->quota_key = cursor_uleb(in);
    struct block specimen = take_block(in);
    if (specimen.size)
        specimen.bytes = (const uint8_t *)arena_copy_span(arena, specimen.bytes, specimen.size);
    finding->specimen = specimen;
    finding->record = record_unpack(in);
    in->failed |= !finding->record;
}

void put_input(struct buffer *out, const struct input *input)
{
    put_text(out, input->source);
    put_text(out, input->service ? NULL : input->location);
    put_text(out, input->folder);
    put_number(out, input->version.size.known ? input->version.size.value + 1 : 0);
    put_number(out, input->rounds);
    put_number(out, input->forwards_only);
    put_number(out, input->names_only);
    put_facts(out, &input->facts);
    put_number(out, input->companions.count);
    FOR_EACH (companion, &input->companions) {
        put_text(out, companion->source);
        put_text(out, input->service ? NULL : companion->location);
        put_block(out, companion->text);
    }
    put_number(out, input->pieces.count);
    FOR_EACH (piece, &input->pieces) {
        put_number(out, piece->offset);
        put_block(out, piece->bytes);
    }
}

struct input *take_input(struct cursor *in)
{
    struct input *input = input_new(take_text(in));
    input->location = take_text(in);
    input->folder = take_text(in);
    uint64_t size = cursor_uleb(in);
    input->version.size = size ? known((int64_t)size - 1) : (struct maybe){0};
    input->rounds = cursor_uleb(in);
    input->forwards_only = cursor_uleb(in);
    input->names_only = cursor_uleb(in);
    take_facts(in, &input->facts);
    FOR_COUNT (in) {
        struct companion *companion = vector_add(&input->companions);
        companion->source = take_text(in);
        companion->location = take_text(in);
        companion->text = take_block(in);
    }
    FOR_COUNT (in) {
        struct piece *piece = vector_add(&input->pieces);
        piece->offset = cursor_uleb(in);
        piece->bytes = take_block(in);
    }
    return input;
}
