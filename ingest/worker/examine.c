#include "ingest/worker/examine.h"

#include "base/text.h"
#include "ingest/symbols/wants.h"
#include "record/fields.h"

/* Each set of symbols can carry the stack into modules that it had not reached. */
enum { MOST_SYMBOL_ROUNDS = 16 };

static void add_wish(struct worker *worker, const struct record_module *module, enum symbol_tier tier,
                     struct arena *arena, wish_list *wishes)
{
    bool binary = text_equal(module->symbols, "missing");
    if (!module->build_id || (!binary && !text_equal(module->symbols, "names")))
        return;
    const char *build_id = analyzer_wanted_build(worker->analyzer, module->build_id, arena);
    const char *key = arena_format(arena, "%d%s", tier, build_id);
    if (worker_remember(&worker->asked, key, strlen(key)))
        *vector_add(wishes) = (struct symbol_wish){build_id, tier, binary};
}

/* Whether the analyzer has been given anything. */
static bool ask_for_symbols(struct worker *worker, const struct record *record, enum symbol_tier tier)
{
    GUARD(arena_release) struct arena arena = {0};
    GUARD(vector_release) wish_list wishes = {0};
    FOR_EACH (module, &record->modules)
        add_wish(worker, module, tier, &arena, &wishes);
    if (!wishes.count)
        return false;
    GUARD(vector_release) text_list paths = {0};
    put_wishes(channel_begin(&worker->jobs, MESSAGE_SYMBOLS), &wishes);
    struct cursor answer = worker_ask(worker);
    take_texts(&answer, &arena, &paths);
    FOR_EACH (path, &paths)
        analyzer_add_symbols(worker->analyzer, *path);
    return paths.count > 0;
}

static bool find_more_symbols(struct worker *worker, const struct record *record, const char *folder)
{
    if (folder && record_lacks_names(record) && worker_remember(&worker->offered, folder, strlen(folder))) {
        analyzer_add_symbols(worker->analyzer, folder);
        return true;
    }
    for (enum symbol_tier tier = 0; tier < TIER_COUNT; tier++)
        if (worker->options.tiers[tier] && ask_for_symbols(worker, record, tier))
            return true;
    return false;
}

static enum outcome analyze(struct worker *worker, struct examination *examination, struct record **record)
{
    for (int round = 0;; round++) {
        enum outcome outcome =
            analyzer_run(worker->analyzer, examination->image, record, &examination->error);
        if (outcome != OUTCOME_DONE || round == MOST_SYMBOL_ROUNDS ||
            !find_more_symbols(worker, *record, examination->folder))
            return outcome;
        record_free(TAKE(*record));
    }
}

static uint64_t site_stamp(const struct record *record)
{
    const char *const texts[] = {record->build_id,      record->signal,    record->si_code,
                                 record->returned_from, record->exception, record->message};
    uint64_t site = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        site = stamp_text(site, texts[i]);
    FOR_EACH (frame, &record->frames)
        site = stamp_number(stamp_text(site, frame->module), frame->offset.value);
    for (const struct field *field = FEATURE_FIELDS; field->name; field++) {
        if (field->type == FIELD_TEXT)
            site = stamp_text(site, *field_text(field, &record->features));
        else if (field->type == FIELD_FLAG)
            site = stamp_number(site, field_number(field, &record->features)->value);
    }
    return stamp_number(site, record->features.stack_slip.value);
}

static bool wants_specimen(struct worker *worker, const struct examination *examination,
                           const struct record *record)
{
    if (examination->symbols_may_follow && record_lacks_lines(record))
        return true;
    return worker->options.specimens &&
           (record_lacks_names(record) || !worker_is_sated(worker, examination->finding.site));
}

static enum outcome cut_specimen(struct worker *worker, struct image *image)
{
    struct error ignored;
    buffer_truncate(&worker->specimen, 0);
    return analyzer_specimen(image, &worker->specimen, &ignored);
}

enum outcome examine(struct worker *worker, struct examination *examination)
{
    GUARD(record_free) struct record *record = NULL;
    examination->finding = (struct finding){0};
    enum outcome outcome = analyze(worker, examination, &record);
    /* What the specimen will want can come in the same round. */
    if (outcome == OUTCOME_NEEDS_BYTES && worker->options.specimens)
        cut_specimen(worker, examination->image);
    if (outcome == OUTCOME_NOT_A_CORE) {
        error_set(&examination->error, "a damaged core: its ELF header is cut short or makes no sense");
        return OUTCOME_FAILED;
    }
    if (outcome != OUTCOME_DONE)
        return outcome;

    examination->finding.site = site_stamp(record);
    if (wants_specimen(worker, examination, record)) {
        if (examination->bytes_are_dear)
            image_settle(examination->image);
        outcome = cut_specimen(worker, examination->image);
        if (outcome == OUTCOME_NEEDS_BYTES)
            return outcome;
        if (outcome == OUTCOME_DONE)
            examination->finding.specimen = specimen_compress(&worker->compressor, &worker->specimen);
    }
    examination->finding.record = TAKE(record);
    return OUTCOME_DONE;
}
