#include "ingest/import/metadata.h"

#include "base/text.h"
#include "net/url.h"
#include "record/facts/pattern.h"
#include "schema/crashes/circumstances.h"
#include "schema/query.h"
#include "schema/rows/rows.h"

#include <inttypes.h>

static const char *const ID[] = {"id", "crash_id", NULL};
static const char *const SOURCE[] = {"source", NULL};
static const char *const HEADINGS[] = {"id", "crash_id", "source", NULL};

/* A crash, and the facts of a row that names it. */
struct correction {
    int64_t crash;
    size_t first_fact, fact_count;
};

/* The whole file is read and checked before anything is written. */
struct file_import {
    struct metadata_import *import;
    bool sources_indexed;
    struct facts facts; /* of all rows */
    VECTOR(struct correction) corrections;
};

static void file_import_release_guard(struct file_import *file)
{
    facts_release(&file->facts);
    vector_release(&file->corrections);
}

/* Takes a turn with the write lock, and notes whether the rules that then hold test what facts change. */
static bool take_turn(struct metadata_import *import, struct error *error)
{
    if (!store_commit_bulk(import->store, error))
        return false;
    if (store_in_transaction(import->store))
        return true;
    if (!classifier_begin(import->classifier, error))
        return false;
    import->rules_test_facts = false;
    for (const char *const *column = CIRCUMSTANCES; *column; column++)
        import->rules_test_facts |= ruleset_tests(classifier_rules(import->classifier), *column);
    return true;
}

static bool correct_and_classify(struct metadata_import *import, int64_t number, const struct facts *facts,
                                 bool *changed, struct error *error)
{
    struct put_result put;
    int64_t found = number - 1;
    if (!crash_next(import->store, &found, error))
        return false;
    if (found != number)
        return true; /* it has been deleted since its row was read */
    GUARD(record_free) struct record *record = crash_load(import->store, number, error);
    if (!record)
        return false;
    facts_apply(facts, record);
    if (!classifier_put(import->classifier, record, PUT_REPLACE, &put, error))
        return false;
    *changed = put.outcome != PUT_UNCHANGED;
    return true;
}

static bool correct(struct metadata_import *import, int64_t number, const struct facts *facts,
                    struct error *error)
{
    bool changed = false;
    if (import->rules_test_facts ? !correct_and_classify(import, number, facts, &changed, error)
                                 : !crash_correct(import->store, number, facts, &changed, error))
        return false;
    import->corrected += changed;
    import->unchanged += !changed;
    return true;
}

/* An edited export has all the record's other keys too, and those are not labels. */
static bool is_passed_over(const char *key)
{
    if (fact_is_spelled(key))
        return false;
    return key_among(key, HEADINGS) || field_named(RECORD_FIELDS, key) || field_named(FEATURE_FIELDS, key) ||
           text_starts_with(key, "features.") || text_starts_with(key, "registers.") ||
           text_among(key, (const char *const[]){"format", "number", "cluster_id", NULL});
}

static bool add_cell(struct facts *facts, const char *key, const char *text, struct error *error)
{
    if (text_starts_with(key, "labels."))
        return facts_add(facts, ORIGIN_FLAG, key + strlen("labels."), text, error);
    return is_passed_over(key) || facts_add_spelled(facts, ORIGIN_FLAG, key, text, error);
}

/* A spreadsheet often has the day in one column and the clock in the next. */
static bool read_facts(const struct row *row, struct facts *facts, struct error *error)
{
    const struct row_cell *date = row_find(row, (const char *const[]){"date", NULL});
    const struct row_cell *clock = row_find(row, (const char *const[]){"time", NULL});
    bool is_split = date && clock && clock->text[strspn(clock->text, DECIMAL_DIGITS)] == ':';
    FOR_EACH (cell, &row->cells) {
        const char *text = cell->text;
        if (is_split && cell == date)
            continue;
        if (is_split && cell == clock)
            text = arena_format(&facts->arena, "%s %s", date->text, text);
        if (!add_cell(facts, cell->key, text, error))
            return failure_within(error, "%s", cell->key);
    }
    return true;
}

static bool find_by_source(struct file_import *file, const char *source, number_list *numbers,
                           struct error *error)
{
    struct store *store = file->import->store;
    if (!file->sources_indexed &&
        !store_run(store, ingest_assets, "import/metadata.sql:index_sources", error))
        return false;
    file->sources_indexed = true;
    struct query query = query_start(store, ingest_assets, "import/metadata.sql:by_source", source);
    return query_numbers(query, numbers, error);
}

static bool find_crashes(struct file_import *file, const struct row *row, number_list *numbers,
                         struct error *error)
{
    const struct row_cell *id = row_find(row, ID), *source = row_find(row, SOURCE);
    int64_t number = 0;
    if (!id && !source)
        return failure(error, "the row has neither an id nor a source");
    if (id && !crash_find_prefix(file->import->store, id->text, &number, error))
        return false;
    if (number)
        *vector_add(numbers) = number;
    if (!id && !find_by_source(file, source->text, numbers, error))
        return false;
    GUARD(free)
    char *resolved = id || numbers->count || is_url(source->text) ? NULL : realpath(source->text, NULL);
    if (resolved && !find_by_source(file, resolved, numbers, error))
        return false;
    if (!numbers->count) {
        file->import->unknown++;
        file->import->unknown_row(row->where, (id ?: source)->text);
    }
    return true;
}

static bool visit_row(const struct row *row, void *context, struct error *error)
{
    struct file_import *file = context;
    GUARD(facts_release) struct facts facts = {0};
    GUARD(vector_release) number_list numbers = {0};
    if (!read_facts(row, &facts, error) || !find_crashes(file, row, &numbers, error))
        return false;
    FOR_EACH (fact, &facts.list)
        if (!fact_is_field(fact->key))
            json_object_set_new(file->import->label_keys, fact->key, json_true());
    FOR_EACH (number, &numbers)
        *vector_add(&file->corrections) =
            (struct correction){*number, file->facts.list.count, facts.list.count};
    facts_append(&file->facts, &facts);
    return true;
}

/* Of two rows for one crash, the later is applied last. */
static int by_crash_then_row(const void *a, const void *b)
{
    const struct correction *first = a, *second = b;
    return COMPARE(first->crash, second->crash) ?: COMPARE(first->first_fact, second->first_fact);
}

bool import_metadata_file(struct metadata_import *import, const char *path, struct error *error)
{
    struct store *store = import->store;
    GUARD(file_import_release) struct file_import file = {import};
    if (!store_begin_read(store, error) || !rows_read(path, HEADINGS, visit_row, &file, error) ||
        !store_commit(store, error))
        return false;
    if (import->unknown)
        return failure(error, "nothing was changed, because %" PRId64 " row%s no stored crash",
                       import->unknown, import->unknown == 1 ? " names" : "s name");
    if (!store_expect_bulk(store, IMPORT_CACHE_BYTES, error))
        return false;
    vector_sort(&file.corrections, by_crash_then_row);
    FOR_EACH (each, &file.corrections) {
        struct facts facts = {.list.count = each->fact_count};
        facts.list.items = each->fact_count ? file.facts.list.items + each->first_fact : NULL;
        if (!take_turn(import, error) || !correct(import, each->crash, &facts, error))
            return false;
    }
    return store_commit(store, error);
}

/* As at ingest, a pattern is for the path of the file or object, and not for a member of an archive. */
static bool source_matches(const text_list *patterns, const char *source, struct facts *facts)
{
    size_t length = strcspn(source, "#");
    const char *outer = is_web_url(source) ? url_decode(&facts->arena, source, length)
                                           : arena_copy_span(&facts->arena, source, length);
    return patterns_match(patterns, outer, facts) ||
           (source[length] && patterns_match(patterns, source, facts));
}

/* Moves `number` on to the next crash, or to 0, and corrects that crash if a pattern fits its source. */
static bool match_next_crash(struct metadata_import *import, const text_list *patterns, int64_t *number,
                             struct error *error)
{
    GUARD(facts_release) struct facts facts = {0};
    struct query query =
        query_start(import->store, ingest_assets, "import/metadata.sql:next_source", *number);
    *number = query_next(&query) ? column_integer(&query, 0) : 0;
    const char *source = *number ? arena_copy(&facts.arena, column_text(&query, 1)) : NULL;
    if (!query_finish(&query, error))
        return false;
    if (source && source_matches(patterns, source, &facts))
        return correct(import, *number, &facts, error);
    import->unknown += *number != 0;
    return true;
}

bool import_metadata_patterns(struct metadata_import *import, const text_list *patterns, struct error *error)
{
    int64_t number = 0;
    if (!store_expect_bulk(import->store, IMPORT_CACHE_BYTES, error))
        return false;
    do {
        if (!take_turn(import, error) || !match_next_crash(import, patterns, &number, error))
            return false;
    } while (number);
    return store_commit(import->store, error);
}
