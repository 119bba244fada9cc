#include "schema/crashes/merge.h"

#include "base/text.h"
#include "record/fields.h"
#include "record/pack.h"

/* Each comparison is positive when the first copy is the better. */

static int compare_fullness(const struct record *a, const struct record *b)
{
    bool a_cut = a->features.truncated.value, b_cut = b->features.truncated.value;
    return a_cut && b_cut ? COMPARE(a->core_size.value, b->core_size.value) : COMPARE(b_cut, a_cut);
}

/* Only modules that both stacks enter: better symbols may show that the stack never entered one. */
static int compare_symbols(const struct record *a, const struct record *b)
{
    int balance = 0;
    FOR_EACH (ours, &a->modules) {
        if (!ours->symbols)
            continue;
        FOR_EACH (theirs, &b->modules)
            if (theirs->symbols && text_equal(ours->name, theirs->name))
                balance += (int)ours->symbols - (int)theirs->symbols;
    }
    return balance;
}

static size_t named_frames(const struct record *record)
{
    size_t count = 0;
    FOR_EACH (frame, &record->frames)
        count += frame->function && frame->trust != TRUST_SCAN;
    return count;
}

static int compare_analyses(const struct record *a, const struct record *b)
{
    int order = compare_fullness(a, b);
    if (!order)
        order = compare_symbols(a, b);
    if (!order)
        order = COMPARE(a->analyzer.value, b->analyzer.value);
    return order ? order : COMPARE(named_frames(a), named_frames(b));
}

/* An imported record may have a fact with no origin; it is no guess, as a file's time is. */
static enum origin origin_of(const struct record *record, const struct field *fact, const struct field *from)
{
    bool is_known = fact->type == FIELD_TEXT ? !!field_text(fact, record) : field_number(fact, record)->known;
    if (!is_known)
        return ORIGIN_NONE;
    return *field_choice(from, record) ?: ORIGIN_METADATA;
}

static void copy_field(const struct field *field, struct record *to, const struct record *from)
{
    if (field->type == FIELD_TEXT)
        field_set_text(field, to, arena_copy(&to->arena, field_text(field, from)));
    else
        *field_number(field, to) = *field_number(field, from);
}

static void merge_circumstances(struct record *merged, const struct record *fresh,
                                const struct record *stored)
{
    static const char *const FACTS[][2] = {
        {"time", "time_from"}, {"host", "host_from"}, {"cpu", "cpu_from"}, {"cpu_model", "cpu_model_from"}};
    enum origin best_fresh = ORIGIN_NONE, best_stored = ORIGIN_NONE;
    for (size_t i = 0; i < COUNT_OF(FACTS); i++) {
        const struct field *fact = field_named(RECORD_FIELDS, FACTS[i][0]);
        const struct field *from = field_named(RECORD_FIELDS, FACTS[i][1]);
        enum origin ours = origin_of(fresh, fact, from), theirs = origin_of(stored, fact, from);
        bool fresh_wins = ours > theirs || (ours == theirs && ours >= ORIGIN_PATH_PATTERN);
        copy_field(fact, merged, fresh_wins ? fresh : stored);
        copy_field(from, merged, fresh_wins ? fresh : stored);
        best_fresh = MAX(best_fresh, ours);
        best_stored = MAX(best_stored, theirs);
    }
    /* Labels carry no origin of their own, so they go by the best that came with them. */
    const struct record *worse_first[] = {best_fresh >= best_stored ? stored : fresh,
                                          best_fresh >= best_stored ? fresh : stored};
    for (size_t i = 0; i < COUNT_OF(worse_first); i++)
        FOR_EACH (label, &worse_first[i]->labels)
            record_set_label(merged, label->key, label->value);
}

static struct record *copy_of(const struct record *record)
{
    GUARD(buffer_release) struct buffer packed = {.limit = SIZE_MAX / 2};
    record_pack(record, &packed);
    struct cursor in = cursor_over(packed.data, packed.size);
    return record_unpack(&in);
}

bool record_merge(struct record *record, const struct record *stored)
{
    bool better = compare_analyses(record, stored) > 0;
    GUARD(record_free) struct record *merged = copy_of(better ? record : stored);
    merge_circumstances(merged, record, stored);

    const struct record *fullest = compare_fullness(record, stored) > 0 ? record : stored;
    const struct record *other = fullest == record ? stored : record;
    merged->source = arena_copy(&merged->arena, fullest->source ? fullest->source : other->source);
    merged->core_size = fullest->core_size.known ? fullest->core_size : other->core_size;

    struct record replaced = *record;
    *record = *merged;
    *merged = replaced;
    return better;
}
