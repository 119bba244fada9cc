#include "schema/search/index.h"

#include "base/map.h"
#include "base/stop.h"
#include "record/disclosure.h"

#define SQL(name) "search/index.sql:" name
#define START(store, name, ...) query_start(store, schema_assets, SQL(name), __VA_ARGS__)
#define MOST_REMEMBERED_BYTES (48 * MIB)

/* Other writers wait for one batch. */
enum { CRASHES_A_BATCH = 1000, TEXTS_A_BATCH = 5000, LONGEST_TEXT = 4096, MOST_COLUMNS = 3 };
enum { MOST_USES_HELD = 50000 };

const char *const MATCH_NAMES[MATCH_KINDS] = {
    "signature", "message", "exception", "culprit", "function", "source",   "note",    "ticket",
    "label",     "tag",     "signal",    "program", "module",   "build_id", "release", "labels"};

/* A column of the query `crashes`. It is a text, or else a number for which a query gives texts. */
static const struct text_source {
    const char *sql;
    enum match_kind kinds[MOST_COLUMNS]; /* of the text, or of the query's columns */
} SOURCES[] = {
    {SQL("signature"), {MATCH_SIGNATURE}},
    {SQL("stack"), {MATCH_FUNCTION, MATCH_SOURCE, MATCH_MODULE}},
    {SQL("name"), {MATCH_LABEL}},
    {SQL("tags"), {MATCH_TAG}},
    {SQL("name"), {MATCH_PROGRAM}},
    {SQL("name"), {MATCH_BUILD_ID}},
    {SQL("name"), {MATCH_RELEASE}},
    {SQL("modules"), {MATCH_MODULE, MATCH_BUILD_ID}},
    {SQL("labels"), {MATCH_LABELS}},
    {SQL("threads"), {MATCH_FUNCTION, MATCH_SOURCE, MATCH_MODULE}},
    {NULL, {MATCH_MESSAGE}},
    {NULL, {MATCH_EXCEPTION}},
    {NULL, {MATCH_CULPRIT}},
    {NULL, {MATCH_FUNCTION}},
    {NULL, {MATCH_SIGNAL}},
    {NULL, {MATCH_SIGNAL}},
};
enum { CRASH_NUMBER_COLUMN, CLUSTER_COLUMN, FIRST_SOURCE_COLUMN };

/* A row of search_use. */
struct text_use {
    int64_t text, cluster, crash;
};

struct indexer {
    struct store *store;
    struct error *error;
    int64_t crash, cluster; /* that are being read */
    bool is_behind;
    VECTOR(struct text_use) uses; /* that are not yet stored */
    /* What is known to be in the index, while the state's `edits` is this. */
    int64_t edits;
    struct map texts; /* a kind and a text, to its number */
    struct map done;  /* a cluster, a source and its value */
};

static void indexer_forget(struct indexer *indexer)
{
    map_release(&indexer->texts);
    map_release(&indexer->done);
}

static void indexer_release_guard(struct indexer *indexer)
{
    indexer_forget(indexer);
    vector_release(&indexer->uses);
}

/* A text that is not remembered is more often new than old. */
static bool store_text(struct indexer *indexer, enum match_kind kind, const char *text, int64_t *number)
{
    bool is_new = false;
    if (!query_change(START(indexer->store, "add_text", text, kind), &is_new, indexer->error))
        return false;
    *number = sqlite3_last_insert_rowid(store_connection(indexer->store));
    return is_new || query_number(START(indexer->store, "find_text", text, kind), number, indexer->error);
}

static bool number_of(struct indexer *indexer, enum match_kind kind, const char *text, int64_t *number)
{
    char key[1 + LONGEST_TEXT];
    size_t length = strnlen(text, LONGEST_TEXT);
    key[0] = (char)kind;
    memcpy(key + 1, text, length);
    struct map_entry *entry = map_add(&indexer->texts, key, 1 + length);
    if (entry->value) {
        *number = (intptr_t)entry->value;
        return true;
    }
    if (!store_text(indexer, kind, entry->key + 1, number))
        return false;
    entry->value =
        (void *)(intptr_t)*number; // NOLINT(performance-no-int-to-ptr): the map holds only pointers
    return true;
}

static int by_text_and_cluster(const struct text_use *a, const struct text_use *b)
{
    return COMPARE(a->text, b->text) ?: COMPARE(a->cluster, b->cluster);
}

static int by_use(const void *a, const void *b)
{
    const struct text_use *first = a, *second = b;
    return by_text_and_cluster(first, second) ?: COMPARE(first->crash, second->crash);
}

/* In the table's order they are quicker to add, and repeats are side by side. */
static bool store_uses(struct indexer *indexer)
{
    vector_sort(&indexer->uses, by_use);
    FOR_EACH (use, &indexer->uses) {
        bool repeats = use > indexer->uses.items && !by_text_and_cluster(use - 1, use);
        if (!repeats &&
            !query_run(START(indexer->store, "add_use", use->text, use->cluster, use->crash), indexer->error))
            return false;
    }
    indexer->uses.count = 0;
    return true;
}

static bool add_use(struct indexer *indexer, int64_t text)
{
    *vector_add(&indexer->uses) = (struct text_use){text, indexer->cluster, indexer->crash};
    return indexer->uses.count < MOST_USES_HELD || store_uses(indexer);
}

/* True the first time that the cluster is seen with this value of this source. */
static bool is_news(struct indexer *indexer, const struct text_source *source, int64_t value)
{
    int64_t key[] = {indexer->cluster * (int64_t)COUNT_OF(SOURCES) + (source - SOURCES), value};
    size_t before = indexer->done.count;
    map_add(&indexer->done, key, sizeof key);
    return indexer->done.count > before;
}

static bool add_texts_of(struct indexer *indexer, const struct text_source *source, int64_t value)
{
    if (!value || !is_news(indexer, source, value))
        return true;
    GUARD(query_end) struct query query = query_start(indexer->store, schema_assets, source->sql, value);
    while (query_next(&query)) {
        for (int column = 0; column < sqlite3_column_count(query.statement); column++) {
            const char *text = column_text(&query, column);
            int64_t number;
            if (text &&
                !(number_of(indexer, source->kinds[column], text, &number) && add_use(indexer, number)))
                return false;
        }
    }
    return query_finish(&query, indexer->error);
}

static bool add_text(struct indexer *indexer, const struct text_source *source, const char *text)
{
    if (!text)
        return true;
    /* An address would make each crash's message a new one, and no reader may be shown some of them. */
    GUARD(arena_release) struct arena arena = {0};
    if (source->kinds[0] == MATCH_MESSAGE)
        text = text_disclosed(&arena, text, DISCLOSE_REDACTED);
    int64_t number;
    if (!number_of(indexer, source->kinds[0], text, &number))
        return false;
    return !is_news(indexer, source, number) || add_use(indexer, number);
}

static bool add_crash(struct indexer *indexer, const struct query *row)
{
    indexer->crash = column_integer(row, CRASH_NUMBER_COLUMN);
    indexer->cluster = column_integer(row, CLUSTER_COLUMN);
    for (int i = 0; i < (int)COUNT_OF(SOURCES); i++) {
        const struct text_source *source = &SOURCES[i];
        bool added = source->sql ? add_texts_of(indexer, source, column_integer(row, FIRST_SOURCE_COLUMN + i))
                                 : add_text(indexer, source, column_text(row, FIRST_SOURCE_COLUMN + i));
        if (!added)
            return false;
    }
    return true;
}

static bool run_with(struct indexer *indexer, const char *sql, int64_t value)
{
    return query_run(query_start(indexer->store, schema_assets, sql, value), indexer->error);
}

static size_t bytes_of(const struct map *map)
{
    return map->keys.bytes + map->capacity * sizeof *map->entries;
}

/* Each statement adds a segment to the trigrams, which must be merged later. So texts wait for a full batch.
 */
static bool add_trigrams(struct indexer *indexer)
{
    int64_t waiting;
    if (!query_number(START(indexer->store, "without_trigrams"), &waiting, indexer->error))
        return false;
    if (!waiting || (indexer->is_behind && waiting < TEXTS_A_BATCH))
        return true;
    return run_with(indexer, SQL("add_trigrams"), TEXTS_A_BATCH) &&
           run_with(indexer, SQL("advance_trigrams"), TEXTS_A_BATCH);
}

static bool add_batch(struct indexer *indexer)
{
    struct query state = START(indexer->store, "state");
    query_next(&state);
    int64_t indexed = column_integer(&state, 0), edits = column_integer(&state, 1);
    if (!query_finish(&state, indexer->error) ||
        !store_run(indexer->store, schema_assets, SQL("list_changed_clusters"), indexer->error))
        return false;
    if (edits != indexer->edits ||
        bytes_of(&indexer->texts) + bytes_of(&indexer->done) > MOST_REMEMBERED_BYTES)
        indexer_forget(indexer);
    indexer->edits = edits;
    indexer->is_behind = false;

    GUARD(query_end) struct query crashes = START(indexer->store, "crashes", indexed, CRASHES_A_BATCH);
    for (int count = 1; query_next(&crashes); count++) {
        indexer->is_behind = count >= CRASHES_A_BATCH;
        if (!add_crash(indexer, &crashes))
            return false;
        indexed = MAX(indexed, indexer->crash);
    }
    int64_t has_backlog;
    if (!query_finish(&crashes, indexer->error) || !store_uses(indexer) || !add_trigrams(indexer) ||
        !query_number(START(indexer->store, "has_backlog"), &has_backlog, indexer->error))
        return false;
    indexer->is_behind |= has_backlog;
    return run_with(indexer, SQL("drop_changed"), CRASHES_A_BATCH) &&
           run_with(indexer, SQL("advance"), indexed);
}

bool search_index_lag(struct store *store, int64_t *crashes, struct error *error)
{
    return query_number(START(store, "lag"), crashes, error);
}

bool search_index_update(struct store *store, struct error *error)
{
    GUARD(indexer_release) struct indexer indexer = {store, error};
    int64_t lag;
    if (!search_index_lag(store, &lag, error))
        return false;
    if (!lag)
        return true;
    bool done = store_expect_bulk(store, 0, error);
    /* A batch that is not full has caught up, whatever has arrived since. */
    for (indexer.is_behind = true; done && indexer.is_behind && !stop_requested();)
        done = store_begin(store, error) && add_batch(&indexer) && store_commit_bulk(store, error);
    done = done && store_commit(store, error);
    store_rollback(store);
    return store_end_bulk(store, done ? error : NULL) && done;
}

bool search_index_sweep(struct store *store, struct error *error)
{
    GUARD(vector_release) number_list unused = {0};
    if (!query_numbers(START(store, "unused"), &unused, error))
        return false;
    for (size_t next = 0; next < unused.count;) {
        if (!store_begin(store, error) || !store_run(store, schema_assets, SQL("drop_trigrams"), error))
            return false;
        for (int i = 0; i < TEXTS_A_BATCH && next < unused.count; i++)
            if (!query_run(START(store, "drop_if_unused", unused.items[next++]), error))
                return false;
        if (!store_commit(store, error))
            return false;
    }
    return !unused.count || search_index_update(store, error);
}
