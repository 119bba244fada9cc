/* Databases in a temporary folder, and what tests do with them and ask of them. */
#pragma once

#include "unit.h"

#include "base/buffer.h"
#include "rules/classifier.h"
#include "triage/regroup.h"
#include "triage/triage.h"
#include "triage/undo.h"

#include <ftw.h>

static struct error error;
static struct arena arena;
static char folder[] = "/tmp/epicore-test-XXXXXX";
static const struct change CHANGE = {0};

static inline void must(bool done, const char *what)
{
    if (!done)
        fail_msg("%s: %s", what, error.message);
}
#define MUST(...) must(__VA_ARGS__, #__VA_ARGS__)

struct fleet {
    struct store *store;
    struct classifier *classifier;
};

static inline struct fleet fleet_open(const char *name)
{
    struct fleet fleet = {store_open(arena_format(&arena, "%s/%s", folder, name), STORE_CREATE, &error)};
    MUST(fleet.store && (fleet.classifier = classifier_open(fleet.store, NULL, &error)));
    return fleet;
}

static inline void fleet_close_guard(struct fleet *fleet)
{
    classifier_free(fleet->classifier);
    store_close(fleet->store);
}

static inline const char *rows(struct store *store, const char *sql)
{
    GUARD(buffer_release) struct buffer text = {.limit = GIB};
    struct query query = query_start_sql(store, sql);
    while (query_next(&query))
        for (int i = 0; i < sqlite3_column_count(query.statement); i++)
            buffer_printf(&text, "%s;", column_text(&query, i) ?: "null");
    MUST(query_finish(&query, &error));
    return arena_copy(&arena, buffer_text(&text));
}

static inline void assert_sound(struct store *store)
{
    assert_string_equal(rows(store, "PRAGMA integrity_check"), "ok;");
    assert_string_equal(rows(store, "PRAGMA foreign_key_check"), "");
    assert_string_equal(rows(store, "SELECT cluster, sum(crashes) FROM cluster_day GROUP BY 1"),
                        rows(store, "SELECT cluster, count(*) FROM crash GROUP BY 1"));
}

static inline void assert_same(struct store *store, struct store *reference)
{
    static const char *const VIEWS[] = {
        "SELECT id, cluster_id, label, symbol, host, time, build_id FROM crashes ORDER BY 1",
        "SELECT * FROM clusters ORDER BY 1",
        "SELECT * FROM cluster_aliases ORDER BY 1",
        "SELECT * FROM daily_counts ORDER BY 1, 2, 3",
        "SELECT * FROM tags ORDER BY 1, 2",
        "SELECT cluster_id, summary, undone FROM trail ORDER BY 1, 2, 3",
        "SELECT name FROM sqlite_master ORDER BY 1"};
    assert_sound(store);
    for (size_t i = 0; i < COUNT_OF(VIEWS); i++)
        if (strcmp(rows(store, VIEWS[i]), rows(reference, VIEWS[i])) != 0)
            fail_msg("%s:\n%.600s\n%.600s", VIEWS[i], rows(store, VIEWS[i]), rows(reference, VIEWS[i]));
}

static inline int64_t cluster_of(struct store *store, int id)
{
    return atoll(rows(store, arena_format(&arena, "SELECT cluster FROM crash WHERE id = '%d'", id)));
}

static inline void decide(struct store *store, int id, enum cluster_state state)
{
    struct decision decision = {.sets_state = true, .state = state};
    number_list clusters = {&(int64_t){cluster_of(store, id)}, 1};
    MUST(change_succeeded(triage_decide(store, &clusters, &decision, &CHANGE, &error)));
}

static inline void merge(struct store *store, int target, int other)
{
    number_list others = {&(int64_t){cluster_of(store, other)}, 1};
    MUST(triage_merge(store, cluster_of(store, target), &others, &CHANGE, &error) == CHANGE_MADE);
}

/* As late symbols would move them: one crash after another. */
static inline void reclassify_one_by_one(struct store *store, const text_list *folders)
{
    GUARD(ruleset_free) struct ruleset *rules = ruleset_load(folders, &error);
    int64_t number = 0;
    struct put_result result;
    MUST(rules && store_begin(store, &error));
    while (crash_next(store, &number, &error) && number) {
        GUARD(record_free) struct record *record = crash_load(store, number, &error);
        MUST(record && crash_put(store, record, PUT_REVISE, ruleset_judge(rules), &result, &error));
    }
    MUST(store_commit(store, &error));
}

static inline int remove_file(const char *path, UNUSED const struct stat *status, UNUSED int type,
                              UNUSED struct FTW *walk)
{
    return remove(path);
}

static inline int make_folder(UNUSED void **state)
{
    return !mkdtemp(folder);
}

static inline int remove_folder(UNUSED void **state)
{
    arena_release(&arena);
    return nftw(folder, remove_file, 4, FTW_DEPTH | FTW_PHYS);
}
