#include "ingest/child/examine.h"

#include "ingest/child/packages.h"
#include "ingest/symbols/wants.h"
#include "record/fields.h"

/* Each set of symbols can carry the stack into modules that it had not reached. */
enum { MOST_SYMBOL_ROUNDS = 16 };

static void add_wish(struct child *child, const struct record_module *module, enum symbol_tier tier,
                     struct arena *arena, wish_list *wishes)
{
    bool binary = module->symbols == SYMBOLS_MISSING;
    if (!module->build_id || (!binary && module->symbols != SYMBOLS_NAMES))
        return;
    const char *build_id = analyzer_wanted_build(child->analyzer, module->build_id, arena);
    const char *key = arena_format(arena, "%d%s", tier, build_id);
    if (child_remember(&child->asked, key, strlen(key)))
        *vector_add(wishes) = (struct symbol_wish){build_id, tier, binary};
}

/* Whether the analyzer has been given anything. */
static bool ask_for_symbols(struct child *child, const struct record *record, enum symbol_tier tier)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(vector_release) wish_list wishes = {0};
    FOR_EACH (module, &record->modules)
        add_wish(child, module, tier, &arena, &wishes);
    if (!wishes.count)
        return false;
    GUARD(vector_release) text_list paths = {0};
    put_wishes(channel_begin(&child->jobs, MESSAGE_SYMBOLS), &wishes);
    struct cursor answer = child_ask(child);
    take_texts(&answer, &arena, &paths);
    FOR_EACH (path, &paths)
        analyzer_add_symbols(child->analyzer, *path);
    return paths.count > 0;
}

static bool find_more_symbols(struct child *child, const struct record *record, const char *folder)
{
    if (record_lacks_lines(record) && child_offer_found_packages(child))
        return true;
    if (folder && record_lacks_names(record) && child_remember(&child->offered, folder, strlen(folder))) {
        analyzer_add_symbols(child->analyzer, folder);
        return true;
    }
    for (enum symbol_tier tier = 0; tier < TIER_COUNT; tier++)
        if (child->options.tiers[tier] && ask_for_symbols(child, record, tier))
            return true;
    return false;
}

static enum outcome analyze(struct child *child, struct examination *examination, struct record **record)
{
    child_offer_named_packages(child);
    for (int round = 0;; round++) {
        enum outcome outcome = analyzer_run(child->analyzer, examination->image, record, &examination->error);
        if (outcome != OUTCOME_DONE || round == MOST_SYMBOL_ROUNDS ||
            !find_more_symbols(child, *record, examination->folder))
            return outcome;
        record_free(TAKE(*record));
    }
}

static uint64_t quota_key_of(const struct record *record)
{
    const char *const texts[] = {record->build_id,      record->signal,    record->si_code,
                                 record->returned_from, record->exception, record->message};
    uint64_t key = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        key = stamp_text(key, texts[i]);
    FOR_EACH (frame, &record->frames)
        key = stamp_number(stamp_text(key, frame->module), frame->offset.value);
    for (const struct field *field = FEATURE_FIELDS; field->name; field++) {
        if (field->type == FIELD_TEXT)
            key = stamp_text(key, field_text(field, &record->features));
        else if (field->type == FIELD_FLAG)
            key = stamp_number(key, field_number(field, &record->features)->value);
    }
    return stamp_number(key, record->features.stack_slip.value);
}

static bool wants_specimen(struct child *child, const struct examination *examination,
                           const struct record *record)
{
    if (examination->symbols_may_follow && record_lacks_lines(record))
        return true;
    return child->options.specimens &&
           (record_lacks_names(record) || !child_has_enough_specimens(child, examination->finding.quota_key));
}

static enum outcome cut_specimen(struct child *child, struct image *image)
{
    struct error ignored;
    buffer_truncate(&child->specimen, 0);
    return analyzer_specimen(image, &child->specimen, &ignored);
}

enum outcome examine(struct child *child, struct examination *examination)
{
    GUARD(record_free) struct record *record = NULL;
    examination->finding = (struct finding){0};
    enum outcome outcome = analyze(child, examination, &record);
    /* What the specimen will want can come in the same round. */
    if (outcome == OUTCOME_NEEDS_BYTES && child->options.specimens)
        cut_specimen(child, examination->image);
    if (outcome == OUTCOME_NOT_A_CORE) {
        error_set(&examination->error, "a damaged core: its ELF header is cut short or makes no sense");
        return OUTCOME_FAILED;
    }
    if (outcome != OUTCOME_DONE)
        return outcome;

    examination->finding.quota_key = quota_key_of(record);
    if (wants_specimen(child, examination, record)) {
        if (examination->bytes_are_expensive)
            image_settle(examination->image);
        outcome = cut_specimen(child, examination->image);
        if (outcome == OUTCOME_NEEDS_BYTES)
            return outcome;
        if (outcome == OUTCOME_DONE)
            examination->finding.specimen = specimen_compress(&child->compressor, &child->specimen);
    }
    examination->finding.record = TAKE(record);
    return OUTCOME_DONE;
}
