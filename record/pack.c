#include "record/pack.h"

#include "record/fields.h"

/* One walk serves both directions, so that they cannot disagree: it writes to `out` or reads from `in`. */
struct packer {
    struct buffer *out;
    struct cursor *in; /* over a copy in the record's arena, so that text can stay where it is */
    struct record *record;
};

static void pass_word(struct packer *packer, uint64_t *word)
{
    if (!packer->in)
        buffer_append_uleb(packer->out, *word);
    else
        *word = cursor_uleb(packer->in);
}

/* Text is its size and its bytes, both with the NUL; a size of 0 is NULL. */
static void pass_text(struct packer *packer, const char **text)
{
    uint64_t size = *text ? strlen(*text) + 1 : 0;
    pass_word(packer, &size);
    if (size && !packer->in) {
        buffer_append(packer->out, *text, size);
    } else if (size) {
        const char *bytes = cursor_take(packer->in, size);
        packer->in->failed |= bytes && bytes[size - 1];
        *text = packer->in->failed ? NULL : bytes;
    }
}

/* For text that the rest of the program takes to be there. */
static void pass_required_text(struct packer *packer, const char **text)
{
    pass_text(packer, text);
    if (packer->in && !*text)
        packer->in->failed = true;
}

static void pass_fields(struct packer *packer, const struct field *table, void *owner)
{
    for (; table->name; table++) {
        if (table->type == FIELD_TEXT) {
            const char *text = field_text(table, owner);
            pass_text(packer, &text);
            if (packer->in)
                field_set_text(table, owner, text);
            continue;
        }
        struct maybe *number = field_number(table, owner);
        uint64_t is_known = number->known;
        pass_word(packer, &is_known);
        if (packer->in)
            number->known = is_known;
        if (is_known)
            pass_word(packer, (uint64_t *)&number->value);
    }
}

/* Passes a vector's length; when reading, gives it that many zeroed elements. */
static void pass_length(struct packer *packer, void *vector, size_t item_size)
{
    VECTOR(void) any;
    memcpy(&any, vector, sizeof any);
    uint64_t count = any.count;
    pass_word(packer, &count);
    if (!packer->in || !count)
        return;
    if (count > packer->in->left) {
        packer->in->failed = true;
        return;
    }
    any.items = must_allocate(count, item_size);
    any.count = any.capacity = count;
    memcpy(vector, &any, sizeof any);
}
#define PASS_LENGTH(vector) pass_length(packer, vector, sizeof *(vector)->items)

/* The length is one more than their number, and 0 where they are unknown. */
static void pass_variables(struct packer *packer, struct frame *frame)
{
    uint64_t length = frame->variables.items ? frame->variables.count + 1 : 0;
    pass_word(packer, &length);
    if (packer->in && length) {
        packer->in->failed |= length - 1 > packer->in->left;
        frame->variables.count = packer->in->failed ? 0 : length - 1;
        frame->variables.items =
            arena_allocate(&packer->record->arena, frame->variables.count, sizeof *frame->variables.items);
    }
    FOR_EACH (variable, &frame->variables)
        pass_fields(packer, VARIABLE_FIELDS, variable);
}

static void pass_frames(struct packer *packer, frame_list *frames)
{
    PASS_LENGTH(frames);
    FOR_EACH (frame, frames) {
        pass_fields(packer, FRAME_FIELDS, frame);
        if (packer->record->has_variables)
            pass_variables(packer, frame);
    }
}

static void pass_texts(struct packer *packer, text_list *texts)
{
    PASS_LENGTH(texts);
    FOR_EACH (text, texts)
        pass_required_text(packer, text);
}

static void pass_record(struct packer *packer, struct record *record)
{
    uint64_t has_variables = record->has_variables;
    packer->record = record;
    pass_word(packer, &has_variables);
    if (packer->in)
        record->has_variables = has_variables;
    pass_fields(packer, RECORD_FIELDS, record);
    pass_fields(packer, FEATURE_FIELDS, &record->features);
    pass_frames(packer, &record->frames);
    pass_texts(packer, &record->problems);
    pass_texts(packer, &record->tags);
    PASS_LENGTH(&record->labels);
    FOR_EACH (label, &record->labels) {
        pass_required_text(packer, &label->key);
        pass_required_text(packer, &label->value);
    }
    PASS_LENGTH(&record->registers);
    FOR_EACH (word, &record->registers) {
        pass_required_text(packer, &word->name);
        pass_word(packer, &word->value);
    }
    PASS_LENGTH(&record->modules);
    FOR_EACH (module, &record->modules)
        pass_fields(packer, MODULE_FIELDS, module);
    PASS_LENGTH(&record->red_zone);
    FOR_EACH (word, &record->red_zone)
        pass_fields(packer, RED_ZONE_FIELDS, word);
    PASS_LENGTH(&record->threads);
    FOR_EACH (group, &record->threads) {
        pass_fields(packer, THREAD_FIELDS, group);
        PASS_LENGTH(&group->tids);
        if (packer->in && !group->tids.count)
            packer->in->failed = true;
        FOR_EACH (tid, &group->tids)
            pass_word(packer, (uint64_t *)tid);
        pass_frames(packer, &group->frames);
    }
}

void record_pack(const struct record *record, struct buffer *out)
{
    size_t start = out->size;
    uint64_t size;
    buffer_extend(out, sizeof size);
    pass_record(&(struct packer){.out = out}, (struct record *)record);
    size = out->size - start - sizeof size;
    if (!out->overflowed)
        memcpy(out->data + start, &size, sizeof size);
}

struct record *record_unpack(struct cursor *in)
{
    struct cursor body = cursor_slice(in, cursor_integer(in, sizeof(uint64_t)));
    if (body.failed)
        return NULL;
    GUARD(record_free) struct record *record = record_new();
    body = cursor_over(arena_copy_span(&record->arena, body.at, body.left), body.left);
    pass_record(&(struct packer){.in = &body}, record);
    return body.failed ? NULL : TAKE(record);
}
