/* Other connections write, read and "die" between the transactions of a reclassification, a merge or a
 * deletion. */
#include "fleets.h"

#include "base/text.h"
#include "base/time.h"
#include "triage/retention.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CRASHES = 1700, SITES = 12, SEEDS = 2 };

/* What a kill would leave. The copy is opened without a classifier, which would change it. */
static struct store *open_copy(const struct store *store, const char *name)
{
    const char *path = arena_format(&arena, "%s/%s", folder, name);
    unlink(arena_format(&arena, "%s-shm", path));
    for (const char *const *suffix = (const char *const[]){"", "-wal", NULL}; *suffix; suffix++) {
        FILE *from = fopen(arena_format(&arena, "%s%s", store_path(store), *suffix), "r");
        FILE *to = fopen(arena_format(&arena, "%s%s", path, *suffix), "w");
        char bytes[4096];
        assert_true(from && to);
        for (size_t size; (size = fread(bytes, 1, sizeof bytes, from));)
            assert_int_equal(fwrite(bytes, 1, size, to), size);
        fclose(from);
        fclose(to);
    }
    struct store *copy = store_open(path, STORE_EXISTING, &error);
    MUST(copy);
    return copy;
}

/* Stores a crash, or corrects it. */
static void put(const struct fleet *fleet, int id, int site, int host)
{
    GUARD(record_free) struct record *record = record_new();
    struct put_result result;
    record->id = arena_format(&record->arena, "%d", id);
    record->host = arena_format(&record->arena, "host%d", host);
    record->build_id = arena_format(&record->arena, "%02d", id / 1000);
    record->time = known(DAY + id * MINUTE);
    *vector_add(&record->frames) = (struct frame){.function = arena_format(&record->arena, "site%d", site)};
    MUST(classifier_put(fleet->classifier, record, PUT_REPLACE, &result, &error));
}

static void fill(const struct fleet *fleet)
{
    for (int id = 0; id < CRASHES; id++)
        put(fleet, id, id % SITES, id % 5);
    MUST(store_commit(fleet->store, &error));
}

struct meanwhile {
    struct fleet other, reference;
    unsigned seed;
    int commits, in_midst, next_id;
    void (*act)(struct meanwhile *meanwhile);
    const char *slow; /* the first statement that starts so outlasts a turn */
};

static int after_statement(UNUSED unsigned event, void *context, void *statement, UNUSED void *time)
{
    struct meanwhile *meanwhile = context;
    if (meanwhile->slow && text_starts_with(sqlite3_sql(statement), meanwhile->slow)) {
        meanwhile->slow = NULL;
        usleep(SECOND / 2);
    }
    if (text_equal(sqlite3_sql(statement), "COMMIT")) {
        meanwhile->commits++;
        meanwhile->act(meanwhile);
    }
    return 0;
}

static void watch(struct store *store, struct meanwhile *meanwhile)
{
    sqlite3_trace_v2(store_connection(store), meanwhile ? SQLITE_TRACE_PROFILE : 0, after_statement,
                     meanwhile);
}

/* The same uploads, corrections and decision go to both databases. The first two crashes of each site stay.
 */
static void write_both(struct meanwhile *meanwhile)
{
    const struct fleet *both[] = {&meanwhile->other, &meanwhile->reference};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        unsigned seed = meanwhile->seed + (unsigned)meanwhile->commits;
        for (int n = 0; n < 10; n++) {
            int site = rand_r(&seed) % (SITES + 3), old = 2 * SITES + rand_r(&seed) % (CRASHES - 2 * SITES);
            put(both[i], n % 2 ? old : CRASHES + 1000 + meanwhile->next_id + n, site, n);
        }
        MUST(store_commit(both[i]->store, &error));
        decide(both[i]->store, rand_r(&seed) % SITES, rand_r(&seed) % 2 ? STATE_RESOLVED : STATE_IGNORED);
    }
    meanwhile->next_id += 10;
}

static void check_one_rule_set(struct meanwhile *meanwhile)
{
    static const char LABELS[] = "SELECT DISTINCT label, substr(signature, 1, 5) FROM crashes";
    GUARD(store_close) struct store *killed = open_copy(meanwhile->other.store, "killed.db");
    bool is_old = !*rows(killed, "SELECT path FROM rule_file");
    assert_string_equal(rows(meanwhile->other.store, LABELS), is_old ? "snapshot;snaps;" : "fresh;fresh;");
    assert_string_equal(rows(killed, LABELS), is_old ? "snapshot;snaps;" : "fresh;fresh;");
    assert_sound(killed);
    if (!is_old)
        return;
    meanwhile->in_midst += *rows(killed, "SELECT name FROM sqlite_master WHERE name LIKE '%draft%'") != 0;
    write_both(meanwhile);
}

/* A rules folder with one label or tag, which every crash gets. */
static text_list one_rule(const char *kind)
{
    static const char *path;
    path = arena_format(&arena, "%s/%s", folder, kind);
    mkdir(path, 0700);
    mkdir(arena_format(&arena, "%s/%s", path, kind), 0700);
    FILE *file = fopen(arena_format(&arena, "%s/%s/fresh.rule", path, kind), "w");
    fputs("when: signal IS NULL\npriority: 1\n", file);
    fclose(file);
    return (text_list){&path, 1};
}

static void meanwhile_close_guard(struct meanwhile *meanwhile)
{
    fleet_close_guard(&meanwhile->other);
    fleet_close_guard(&meanwhile->reference);
}

/* Two equal databases. */
static struct meanwhile twins(const char *name, void (*act)(struct meanwhile *meanwhile))
{
    struct meanwhile meanwhile = {fleet_open(name), fleet_open(arena_format(&arena, "%s-reference", name)),
                                  .act = act};
    fill(&meanwhile.other);
    fill(&meanwhile.reference);
    return meanwhile;
}

TEST(reclassifying_beside_writers_shows_one_rule_set_and_ends_as_one_by_one)
{
    text_list rules = one_rule("labels");
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        const char *name = arena_format(&arena, "reclassify%u", seed);
        GUARD(meanwhile_close) struct meanwhile meanwhile = twins(name, check_one_rule_set);
        GUARD(fleet_close) struct fleet job = fleet_open(name);
        struct reclassification counts;
        meanwhile.seed = 100 * seed;
        if (seed % 2) {
            merge(meanwhile.other.store, 0, 1);
            merge(meanwhile.reference.store, 0, 1);
        }
        watch(job.store, &meanwhile);
        MUST(reclassify(job.store, &rules, false, &counts, &error));
        watch(job.store, NULL);
        assert_true(meanwhile.in_midst > 0);
        assert_int_equal(counts.changed, CRASHES + meanwhile.next_id / 2);
        reclassify_one_by_one(meanwhile.reference.store, &rules);
        assert_same(job.store, meanwhile.reference.store);
    }
}

static void write_until_tagged(struct meanwhile *meanwhile)
{
    if (*rows(meanwhile->other.store, "SELECT path FROM rule_file"))
        return;
    assert_string_equal(rows(meanwhile->other.store, "SELECT * FROM tags"), "");
    write_both(meanwhile);
}

TEST(new_tags_alone_leave_the_indexes_of_clusters_right)
{
    text_list rules = one_rule("tags");
    GUARD(meanwhile_close) struct meanwhile meanwhile = twins("tag", write_until_tagged);
    GUARD(fleet_close) struct fleet job = fleet_open("tag");
    struct reclassification counts;
    watch(job.store, &meanwhile);
    MUST(reclassify(job.store, &rules, false, &counts, &error));
    watch(job.store, NULL);
    assert_true(counts.changed > CRASHES);
    reclassify_one_by_one(meanwhile.reference.store, &rules);
    assert_same(job.store, meanwhile.reference.store);
}

/* A copy that is taken in the midst of the change must end as the reference has. */
static void resume_copy(struct meanwhile *meanwhile)
{
    if (!*rows(meanwhile->other.store, "SELECT 1 FROM regrouping"))
        return;
    GUARD(store_close) struct store *killed = open_copy(meanwhile->other.store, "killed.db");
    assert_sound(killed);
    MUST(regroup_resume(killed, &error));
    assert_same(killed, meanwhile->reference.store);
    meanwhile->in_midst++;
}

static void undo(struct store *store)
{
    MUST(triage_undo(store, (struct subject){cluster_of(store, 0)}, 0, &CHANGE, &error) == CHANGE_MADE);
}

TEST(a_merge_or_its_undoing_that_is_cut_short_is_finished_later)
{
    GUARD(meanwhile_close) struct meanwhile meanwhile = twins("merge", resume_copy);
    GUARD(fleet_close) struct fleet job = fleet_open("merge");
    decide(job.store, 1, STATE_IGNORED);
    decide(meanwhile.reference.store, 1, STATE_IGNORED);
    const char *before = rows(job.store, "SELECT * FROM clusters");
    watch(job.store, &meanwhile);
    merge(meanwhile.reference.store, 0, 1);
    meanwhile.slow = "INSERT OR IGNORE INTO grouping_crash";
    merge(job.store, 0, 1);
    int cuts = meanwhile.in_midst;
    undo(meanwhile.reference.store);
    meanwhile.slow = "DELETE FROM grouping_crash";
    undo(job.store);
    watch(job.store, NULL);
    assert_true(cuts > 0 && meanwhile.in_midst > cuts);
    assert_string_equal(rows(job.store, "SELECT * FROM clusters"), before);
    assert_same(job.store, meanwhile.reference.store);
}

/* Once the sweep has read the crashes, a new one takes up the texts that had seemed unused. */
static void reuse_texts(struct meanwhile *meanwhile)
{
    if (meanwhile->commits != 2)
        return;
    put(&meanwhile->other, CRASHES, 0, 77);
    MUST(store_commit(meanwhile->other.store, &error));
}

TEST(a_deletion_spares_the_texts_of_a_crash_that_arrives_during_it)
{
    GUARD(meanwhile_close) struct meanwhile meanwhile = {fleet_open("delete"), .act = reuse_texts};
    GUARD(fleet_close) struct fleet job = fleet_open("delete");
    int64_t count;
    put(&job, 0, 0, 77);
    put(&job, 1, 1, 78);
    MUST(store_commit(job.store, &error));
    watch(job.store, &meanwhile);
    MUST(delete_crashes(job.store, &(struct deletion){"1"}, &count, &error));
    watch(job.store, NULL);
    assert_sound(job.store);
    assert_string_equal(rows(job.store, "SELECT host, function FROM crashes JOIN frames ON crash_id = id"),
                        "host77;site0;");
    assert_string_equal(rows(job.store, "SELECT text FROM name WHERE text IN ('host78', 'site1')"), "");
}

static void *mark_a_change(void *store)
{
    bool done = store_begin(store, NULL) && store_mark_changed(store, NULL) && store_commit(store, NULL);
    return done ? store : NULL;
}

TEST(a_writer_that_waits_goes_before_one_that_commits_and_begins_again)
{
    GUARD(fleet_close) struct fleet job = fleet_open("turns");
    GUARD(fleet_close) struct fleet upload = fleet_open("turns");
    pthread_t thread;
    int64_t before = 0, after = 0;
    MUST(store_begin(job.store, &error) && store_changes(job.store, &before, &error));
    assert_false(store_turn_is_over(job.store));
    assert_int_equal(pthread_create(&thread, NULL, mark_a_change, upload.store), 0);
    for (int tries = 0; tries < 6000 && !store_turn_is_over(job.store); tries++)
        usleep(SECOND / 100);
    MUST(store_commit_after(job.store, HOUR, &error) && store_begin(job.store, &error));
    MUST(store_changes(job.store, &after, &error) && store_commit(job.store, &error));
    pthread_join(thread, NULL);
    assert_int_equal(after, before + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reclassifying_beside_writers_shows_one_rule_set_and_ends_as_one_by_one),
        cmocka_unit_test(new_tags_alone_leave_the_indexes_of_clusters_right),
        cmocka_unit_test(a_writer_that_waits_goes_before_one_that_commits_and_begins_again),
        cmocka_unit_test(a_merge_or_its_undoing_that_is_cut_short_is_finished_later),
        cmocka_unit_test(a_deletion_spares_the_texts_of_a_crash_that_arrives_during_it)};
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
