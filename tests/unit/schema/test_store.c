#include "unit.h"

#include "base/time.h"
#include "record/json.h"
#include "schema/crashes/clusters.h"
#include "schema/crashes/crashes.h"
#include "schema/query.h"

static struct error error;

/* The signature is the message, so that a test can move a crash between clusters. */
static bool by_message(void *context, struct record *record, struct error *unused)
{
    (void)unused;
    record->label = "other";
    record->signature = context ? context : record->message ? record->message : "none";
    return true;
}

static struct put_result put(struct store *store, const char *id, const char *message)
{
    GUARD(record_free) struct record *record = record_new();
    struct put_result result;
    record->id = id;
    record->message = message;
    assert_true(store_begin(store, &error));
    assert_true(crash_put(store, record, PUT_REPLACE, (struct judge){by_message}, &result, &error));
    return result;
}

static int64_t answer(struct store *store, const char *sql)
{
    int64_t value;
    struct query query = query_start_sql(store, sql);
    if (!query_number(query, &value, &error))
        fail_msg("%s", error.message);
    return value;
}

static int64_t resolve(struct store *store, int64_t cluster)
{
    char id[CLUSTER_ID_SIZE];
    assert_true(cluster_id_of(store, cluster, id, &error));
    assert_true(cluster_find(store, id, &cluster, &error));
    return cluster;
}

static void fill(const struct field *table, void *owner, struct arena *arena, int64_t *counter)
{
    for (; table->name; table++, ++*counter)
        if (table->type == FIELD_TEXT)
            field_set_text(table, owner, arena_format(arena, "t\"\\é%d", (int)*counter));
        else
            *field_number(table, owner) = known(table->type == FIELD_FLAG   ? 1
                                                : table->type == FIELD_TIME ? *counter * DAY + 250
                                                                            : -*counter);
}

TEST(every_field_comes_back_and_is_a_column_of_the_view)
{
    GUARD(store_close) struct store *store = store_open(NULL, STORE_CREATE, &error);
    if (!store)
        fail_msg("%s", error.message);
    GUARD(record_free) struct record *record = record_new();
    int64_t counter = 1;
    fill(RECORD_FIELDS, record, &record->arena, &counter);
    fill(FEATURE_FIELDS, &record->features, &record->arena, &counter);
    for (int i = 0; i < 3; i++) {
        fill(FRAME_FIELDS, vector_add(&record->frames), &record->arena, &counter);
        fill(MODULE_FIELDS, vector_add(&record->modules), &record->arena, &counter);
        fill(RED_ZONE_FIELDS, vector_add(&record->red_zone), &record->arena, &counter);
    }
    vector_add(&record->frames);
    vector_add(&record->red_zone);
    *vector_add(&record->registers) = (struct named_word){"rax", UINT64_MAX - 1};
    *vector_add(&record->tags) = "bit-flip";
    record_set_label(record, "region", "east");
    record_add_problem(record, "no binary");

    struct put_result result;
    assert_true(store_begin(store, &error));
    if (!crash_put(store, record, PUT_MERGE, (struct judge){by_message}, &result, &error))
        fail_msg("%s", error.message);
    GUARD(record_free) struct record *loaded = crash_load(store, result.crash, &error);
    assert_non_null(loaded);
    GUARD(json_decref) json_t *before = record_to_json(record);
    GUARD(json_decref) json_t *after = record_to_json(loaded);
    assert_true(json_equal(before, after));
    assert_true(crash_put(store, loaded, PUT_MERGE, (struct judge){by_message}, &result, &error));
    assert_int_equal(result.outcome, PUT_UNCHANGED);

    const struct field *tables[] = {RECORD_FIELDS, FEATURE_FIELDS};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct field *field = tables[i]; field->name; field++) {
            GUARD(free) char *sql = must_format("SELECT count(crashes.[%s]) FROM crashes", field->name);
            assert_int_equal(answer(store, sql), 1);
        }
}

TEST(an_emptied_cluster_is_an_alias_of_the_one_that_took_most_of_it)
{
    GUARD(store_close) struct store *store = store_open(NULL, STORE_CREATE, &error);
    int64_t old = put(store, "a", "old").cluster;
    put(store, "b", "old");
    put(store, "c", "old");
    struct put_result most = put(store, "a", "most");
    assert_false(most.new_cluster);
    put(store, "b", "most");
    assert_int_equal(resolve(store, old), old);
    put(store, "c", "rest");
    assert_int_equal(resolve(store, old), most.cluster);

    put(store, "a", "last");
    int64_t last = put(store, "b", "last").cluster;
    assert_int_equal(resolve(store, old), last);

    struct put_result back = put(store, "d", "old");
    assert_false(back.new_cluster);
    assert_int_equal(back.cluster, old);
    assert_int_equal(resolve(store, old), old);
}

TEST(rollups_and_aliases_stay_true_under_random_moves)
{
    GUARD(store_close) struct store *store = store_open(NULL, STORE_CREATE, &error);
    unsigned seed = 7;
    for (int step = 0; step < 600; step++) {
        char id[] = {(char)('a' + rand_r(&seed) % 6), 0}, signature[] = {(char)('A' + rand_r(&seed) % 8), 0};
        put(store, id, signature);
        if (rand_r(&seed) % 10 == 0)
            store_rollback(store);
        else
            assert_true(store_commit(store, &error));
        assert_int_equal(answer(store, "SELECT count(*) FROM clusters WHERE crashes IS NOT"
                                       " (SELECT count(*) FROM crashes WHERE cluster_id = clusters.id)"),
                         0);
        assert_int_equal(answer(store, "SELECT count(*) FROM (SELECT cluster_id FROM cluster_aliases UNION"
                                       " SELECT cluster_id FROM crashes EXCEPT SELECT id FROM clusters)"),
                         0);
    }
}

TEST(the_change_counter_rises_only_when_a_crash_changes)
{
    GUARD(store_close) struct store *store = store_open(NULL, STORE_CREATE, &error);
    const char *messages[] = {"one", "one", "two"};
    const int64_t expected[] = {1, 1, 2};
    for (size_t i = 0; i < COUNT_OF(messages); i++) {
        int64_t changes;
        put(store, "a", messages[i]);
        assert_true(store_commit(store, &error));
        assert_true(store_changes(store, &changes, &error));
        assert_int_equal(changes, expected[i]);
    }
}

/* As when a deleted crash's rows are swept, and a later crash is given their numbers. */
static void shared_rows_are_read_again_once_the_file_has_changed(UNUSED void **state)
{
    GUARD(store_close) struct store *store = store_open(NULL, STORE_CREATE, &error);
    int64_t crash = put(store, "a", "one").crash;
    assert_true(store_commit(store, &error));
    GUARD(record_free) struct record *before = crash_load(store, crash, &error);
    answer(store, "UPDATE name SET text = 'another' WHERE text = 'other'");
    GUARD(record_free) struct record *after = crash_load(store, crash, &error);
    assert_string_equal(before->label, "other");
    assert_string_equal(after->label, "another");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_comes_back_and_is_a_column_of_the_view),
        cmocka_unit_test(an_emptied_cluster_is_an_alias_of_the_one_that_took_most_of_it),
        cmocka_unit_test(rollups_and_aliases_stay_true_under_random_moves),
        cmocka_unit_test(the_change_counter_rises_only_when_a_crash_changes),
        cmocka_unit_test(shared_rows_are_read_again_once_the_file_has_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
