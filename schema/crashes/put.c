#include "base/time.h"
#include "record/pack.h"
#include "schema/crashes/alike.h"
#include "schema/crashes/clusters.h"
#include "schema/crashes/columns.h"
#include "schema/crashes/crashes.h"
#include "schema/crashes/decisions.h"
#include "schema/crashes/groupings.h"
#include "schema/crashes/intern.h"
#include "schema/crashes/merge.h"
#include "schema/crashes/releases.h"
#include "schema/crashes/threads.h"
#include "schema/internal.h"

#include <endian.h>

#define START(name, ...) query_start(store, schema_assets, "crashes/crashes.sql:" name, __VA_ARGS__)

/* The rows that hold what the rules made of a crash. */
struct classification_row {
    struct membership member;
    int64_t symbol, tags, library;
    bool new_cluster;
};

static bool intern_judgement(struct store *store, const struct record *record,
                             struct classification_row *judgement, struct error *error)
{
    judgement->member.time = record->time;
    return intern_name(store, record->label, &judgement->member.label, error) &&
           intern_name(store, record->symbol, &judgement->symbol, error) &&
           intern_texts(store, &record->tags, &judgement->tags, error) &&
           intern_name(store, library_of(record), &judgement->library, error) &&
           cluster_for(store, record->signature, &judgement->member.cluster, &judgement->new_cluster, error);
}

static void bind_judgement(struct query *query, int64_t number, const struct classification_row *judgement)
{
    bind_maybe(query, row_reference(number));
    bind_integer(query, judgement->member.label);
    bind_maybe(query, row_reference(judgement->symbol));
    bind_integer(query, judgement->member.cluster);
    bind_maybe(query, row_reference(judgement->tags));
    bind_maybe(query, row_reference(judgement->library));
}

static bool read_membership(struct store *store, int64_t number, struct membership *member,
                            struct error *error)
{
    struct query query = START("membership", number);
    if (query_next(&query))
        *member = (struct membership){column_integer(&query, 0), column_integer(&query, 1),
                                      column_maybe(&query, 2)};
    return query_finish(&query, error);
}

/* Adds the row if `number` is 0, and sets it. */
static bool write_crash(struct store *store, const struct record *record,
                        const struct classification_row *judgement, int64_t *number, struct error *error)
{
    const char *names[] = {record->host, record->cpu_model, record->program, record->build_id};
    int64_t references[COUNT_OF(names) + 4], *parts = references + COUNT_OF(names), release;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!intern_name(store, names[i], &references[i], error))
            return false;
    if (!intern_labels(store, record, &parts[0], error) ||
        !intern_list(store, MODULE_FIELDS, record->modules.items, record->modules.count,
                     sizeof *record->modules.items, &parts[1], error) ||
        !intern_stack(store, &record->frames, &parts[2], error) ||
        !intern_features(store, &record->features, &parts[3], error) ||
        !release_of(store, record, &release, error))
        return false;

    struct query query = *number ? START("update") : START("add");
    bind_judgement(&query, *number, judgement);
    bind_text(&query, record->id);
    bind_maybe(&query, record->time);
    bind_maybe(&query, record->cpu);
    for (size_t i = 0; i < COUNT_OF(references); i++)
        bind_maybe(&query, row_reference(references[i]));
    bind_maybe(&query, row_reference(release));
    bool written = *number ? query_finish(&query, error) : query_insert(query, number, error);
    struct sighting sighting = {*number, .build = references[3], .modules = parts[1], release, record->time};
    return written && releases_note(store, &sighting, error);
}

/* Values differ from crash to crash, as addresses are random, but what they mean does not. So the values go
 * into the crash's own row, and the rest into a shared part. */
struct words {
    int64_t part;
    uint64_t *values;
    size_t count;
};

static bool split_registers(struct store *store, const struct record *record, struct arena *arena,
                            struct words *words, struct error *error)
{
    size_t count = words->count = record->registers.count;
    text_list names = {arena_allocate(arena, count, sizeof *names.items), count};
    words->values = arena_allocate(arena, count, sizeof *words->values);
    for (size_t i = 0; i < count; i++) {
        names.items[i] = record->registers.items[i].name;
        words->values[i] = htobe64(record->registers.items[i].value);
    }
    return intern_texts(store, &names, &words->part, error);
}

static bool split_red_zone(struct store *store, const struct record *record, struct arena *arena,
                           struct words *words, struct error *error)
{
    size_t count = words->count = record->red_zone.count;
    struct red_zone_word *shape = arena_allocate(arena, count, sizeof *shape);
    words->values = arena_allocate(arena, count, sizeof *words->values);
    for (size_t i = 0; i < count; i++) {
        shape[i] = record->red_zone.items[i];
        words->values[i] = shape[i].value.known ? htobe64((uint64_t)shape[i].value.value) : 0;
        shape[i].value.value = 0;
    }
    return intern_list(store, RED_ZONE_FIELDS, shape, count, sizeof *shape, &words->part, error);
}

static void bind_words(struct query *query, const struct words *words)
{
    bind_maybe(query, row_reference(words->part));
    bind_blob(query, words->count ? words->values : NULL, words->count * sizeof *words->values);
}

static bool write_detail(struct store *store, const struct record *record, int64_t number,
                         struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    struct words registers, red_zone;
    int64_t problems;
    if (!intern_texts(store, &record->problems, &problems, error) ||
        !split_registers(store, record, &arena, &registers, error) ||
        !split_red_zone(store, record, &arena, &red_zone, error))
        return false;
    if (!store->detail_write)
        store->detail_write = detail_write_sql();
    struct query query = query_start_sql(store, store->detail_write);
    bind_integer(&query, number);
    bind_maybe(&query, row_reference(problems));
    bind_words(&query, &registers);
    bind_words(&query, &red_zone);
    bind_fields(&query, detail_fields(), record);
    return query_finish(&query, error);
}

/* A crash that is more than a day old is no news. */
static bool note_arrival(struct store *store, const struct record *record, int64_t number,
                         struct error *error)
{
    int64_t now = time_now();
    if (record->time.known && record->time.value <= now - DAY)
        return true;
    return query_run(START("note_arrival", number, now), error);
}

static bool records_equal(const struct record *a, const struct record *b)
{
    GUARD(buffer_release) struct buffer first = {.limit = GIB};
    GUARD(buffer_release) struct buffer second = {.limit = GIB};
    record_pack(a, &first);
    record_pack(b, &second);
    return first.size == second.size && !memcmp(buffer_text(&first), buffer_text(&second), first.size);
}

/* Here and below, `before` is NULL for a new crash. */
static bool count_crash(struct store *store, int64_t number, const struct membership *before,
                        const struct membership *now, enum move_cause cause, struct error *error)
{
    return cluster_count(store, before, now, error) &&
           decisions_follow(store, number, before ? before->cluster : 0, now->cluster, cause, error) &&
           store_mark_changed(store, error);
}

static bool write_record(struct store *store, const struct record *record, const struct membership *before,
                         enum move_cause cause, struct put_result *result, struct error *error)
{
    struct classification_row judgement;
    if (!intern_judgement(store, record, &judgement, error))
        return false;
    result->outcome = before ? PUT_IMPROVED : PUT_ADDED;
    result->cluster = judgement.member.cluster;
    result->new_cluster = !before && judgement.new_cluster;
    return write_crash(store, record, &judgement, &result->crash, error) &&
           write_detail(store, record, result->crash, error) &&
           threads_write(store, result->crash, record, before != NULL, error) &&
           count_crash(store, result->crash, before, &judgement.member, cause, error);
}

/* What one call of this file's functions carries from crash to crash. */
struct put_run {
    struct store *store;
    struct judge judge;
    enum move_cause cause;
    struct unsettled *unsettled;
};

static bool classify(const struct put_run *run, struct record *record, int64_t number, number_list *passed,
                     struct error *error)
{
    return run->judge.classify(run->judge.context, record, error) &&
           groupings_place(run->store, record, number, run->judge, passed, run->unsettled, error);
}

static bool rejudge(const struct put_run *run, int64_t number, bool *changed, struct error *error)
{
    struct store *store = run->store;
    struct membership before = {0};
    struct classification_row judgement;
    GUARD(vector_release) number_list passed = {0};
    GUARD(record_free) struct record *record = crash_load(store, number, error);
    if (!record || !classify(run, record, number, &passed, error) ||
        !read_membership(store, number, &before, error) ||
        !intern_judgement(store, record, &judgement, error))
        return false;
    struct query query = START("update_judgement");
    bind_judgement(&query, number, &judgement);
    *changed = false;
    if (!query_change(query, changed, error))
        return false;
    if (*changed && !count_crash(store, number, &before, &judgement.member, run->cause, error))
        return false;
    return groupings_note(store, number, judgement.member.cluster, false, &passed, error);
}

static bool settle(const struct put_run *run, struct error *error)
{
    while (run->unsettled->merged.count || run->unsettled->split.count) {
        GUARD(vector_release) number_list crashes = {0};
        bool changed;
        if (!groupings_misplaced(run->store, run->unsettled, &crashes, error))
            return false;
        FOR_EACH (crash, &crashes)
            if (!rejudge(run, *crash, &changed, error))
                return false;
    }
    return true;
}

static bool add_record(const struct put_run *run, struct record *record, enum put_mode mode,
                       struct put_result *result, struct error *error)
{
    struct store *store = run->store;
    GUARD(vector_release) number_list passed = {0};
    int64_t deleted;
    if (record != run->judge.classified && !run->judge.classify(run->judge.context, record, error))
        return false;
    if (!query_number(START("is_deleted", record->id), &deleted, error) ||
        !groupings_place(store, record, 0, run->judge, &passed, run->unsettled, error))
        return false;
    if (deleted) {
        *result = (struct put_result){.outcome = PUT_DELETED};
        return true;
    }
    if (!write_record(store, record, NULL, run->cause, result, error) ||
        !groupings_note(store, result->crash, result->cluster, true, &passed, error))
        return false;
    return mode == PUT_BACKFILL || note_arrival(store, record, result->crash, error);
}

static bool improve_record(struct put_run *run, struct record *record, enum put_mode mode,
                           struct put_result *result, struct error *error)
{
    struct store *store = run->store;
    struct membership before = {0};
    GUARD(vector_release) number_list passed = {0};
    GUARD(record_free) struct record *stored = crash_load(store, result->crash, error);
    if (!stored || !read_membership(store, result->crash, &before, error))
        return false;
    result->cluster = before.cluster;
    if (mode != PUT_REPLACE && mode != PUT_REVISE)
        result->new_analysis = record_merge(record, stored);
    /* Like other rules, another analyzer only sees the same crash differently. */
    if (mode == PUT_REVISE || (stored->analyzer.known && stored->analyzer.value < record->analyzer.value))
        run->cause = MOVED_BY_RULES;
    if (!classify(run, record, result->crash, &passed, error))
        return false;
    if (!records_equal(record, stored) && !write_record(store, record, &before, run->cause, result, error))
        return false;
    return groupings_note(store, result->crash, result->cluster, false, &passed, error) && settle(run, error);
}

bool crash_put(struct store *store, struct record *record, enum put_mode mode, struct judge judge,
               struct put_result *result, struct error *error)
{
    GUARD(unsettled_release) struct unsettled unsettled = {0};
    struct put_run run = {store, judge, MOVED_BY_FACTS, &unsettled};
    *result = (struct put_result){.outcome = PUT_UNCHANGED, .new_analysis = true};
    if (!record->id || !*record->id)
        return failure(error, "a record needs an id");
    if (!crash_find(store, record->id, &result->crash, error))
        return false;
    return result->crash ? improve_record(&run, record, mode, result, error)
                         : add_record(&run, record, mode, result, error);
}

static bool move_alike(const struct put_run *run, const number_list *crashes, bool for_split,
                       struct error *error)
{
    GUARD(alike_list_release) alike_list sets = {0};
    bool changed;
    if (!alike_sort(run->store, crashes, for_split, &sets, error))
        return false;
    FOR_EACH (set, &sets) {
        const number_list *alike = &set->crashes;
        if (!rejudge(run, alike->items[0], &changed, error) ||
            !alike_follow(run->store, set, for_split, error))
            return false;
        if (alike->count > 1 && !rejudge(run, alike->items[alike->count - 1], &changed, error))
            return false;
    }
    return true;
}

/* Unlike in settle(), every crash here has the judgement that the rules give it, so those that look alike
 * are. */
bool crashes_settle(struct store *store, struct unsettled *unsettled, struct judge judge, struct error *error)
{
    enum { CRASHES_A_STEP = 1000 };
    struct put_run run = {store, judge, MOVED_BY_FACTS, unsettled};
    while (unsettled->merged.count || unsettled->split.count) {
        GUARD(vector_release) number_list crashes = {0};
        bool for_split = unsettled->split.count;
        if (!groupings_misplaced(store, unsettled, &crashes, error))
            return false;
        for (size_t done = 0; done < crashes.count; done += CRASHES_A_STEP) {
            number_list step = {crashes.items + done, MIN(CRASHES_A_STEP, crashes.count - done)};
            if (!store_take_turn(store, error) || !move_alike(&run, &step, for_split, error))
                return false;
        }
    }
    return true;
}
