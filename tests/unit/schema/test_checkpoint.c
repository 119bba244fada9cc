/* The write-ahead log stays short, and no commit cuts much of it. */
#include "fleets.h"

#include "base/time.h"
#include "schema/checkpoint.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MIB_A_WRITE = 4 };

static struct store *open_store(const char *name)
{
    struct store *store = store_open(arena_format(&arena, "%s/%s", folder, name), STORE_CREATE, &error);
    MUST(store);
    rows(store, "CREATE TABLE IF NOT EXISTS filler (number INTEGER PRIMARY KEY, bytes)");
    return store;
}

static int64_t mib_of(const struct store *store, const char *suffix)
{
    GUARD(free) char *path = must_format("%s%s", store_path(store), suffix);
    struct stat status;
    return stat(path, &status) ? -1 : (status.st_size + (int64_t)MIB - 1) / (int64_t)MIB;
}

/* As a batch does. Gives the log's greatest size, or -1. */
static int64_t write_mib(struct store *store, int mib)
{
    int64_t most = 0;
    for (; mib > 0; mib -= MIB_A_WRITE) {
        if (!store_begin(store, NULL))
            return -1;
        struct query query = query_start_sql(store, "REPLACE INTO filler VALUES (1, randomblob(?))");
        bind_integer(&query, MIB_A_WRITE * MIB);
        if (!query_run(query, NULL) || !store_commit_after(store, 0, NULL))
            return -1;
        most = MAX(most, mib_of(store, "-wal"));
    }
    return most;
}

struct batch {
    struct store *store;
    int64_t longest_log;
};

static void *run_batch(void *context)
{
    struct batch *batch = context;
    batch->longest_log = write_mib(batch->store, 120);
    return NULL;
}

TEST(two_batches_that_take_turns_let_the_log_start_over)
{
    GUARD(store_close) struct store *first = open_store("turns");
    GUARD(store_close) struct store *second = open_store("turns");
    struct batch batches[] = {{first}, {second}};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_batch, &batches[0]), 0);
    run_batch(&batches[1]);
    pthread_join(thread, NULL);
    assert_in_range(batches[0].longest_log, 1, 300);
    assert_in_range(batches[1].longest_log, 1, 300);
}

TEST(a_log_that_a_reader_made_long_is_cut_back_in_steps)
{
    GUARD(store_close) struct store *writer = open_store("reader");
    GUARD(store_close) struct store *reader = open_store("reader");
    MUST(store_begin_read(reader, &error));
    int64_t longest = write_mib(writer, 200), changes = -1;
    assert_true(longest > 330);
    store_rollback(reader);
    longest = write_mib(writer, 2 * MIB_A_WRITE);
    assert_int_equal(mib_of(writer, "-wal"), longest - 128);
    MUST(checkpoint_and_truncate(writer, &error) && store_changes(writer, &changes, &error));
    assert_int_equal(mib_of(writer, "-wal"), 0);
    assert_int_equal(changes, 0);
}

TEST(the_thread_copies_what_another_connection_wrote_until_its_last_user_stops_it)
{
    GUARD(store_close) struct store *service = open_store("thread");
    GUARD(store_close) struct store *command = open_store("thread");
    GUARD(checkpointer_stop) struct store *helped = checkpointer_start(service);
    checkpointer_stop(checkpointer_start(service));
    write_mib(command, MIB_A_WRITE);
    for (int tries = 0; tries < 6000 && mib_of(command, "") < MIB_A_WRITE; tries++)
        usleep(SECOND / 100);
    assert_true(mib_of(command, "") >= MIB_A_WRITE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_batches_that_take_turns_let_the_log_start_over),
        cmocka_unit_test(a_log_that_a_reader_made_long_is_cut_back_in_steps),
        cmocka_unit_test(the_thread_copies_what_another_connection_wrote_until_its_last_user_stops_it)};
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
