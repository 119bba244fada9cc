/* The pool starts /proc/self/exe, so this program is also its children. A job's source tells a child what to
 * do. */
#include "unit.h"

#include "base/text.h"
#include "base/time.h"
#include "ingest/child/main.h"
#include "ingest/pool/pool.h"

#include <signal.h>
#include <unistd.h>

static void report(struct channel *jobs, enum message_type type, uint64_t number)
{
    put_number(channel_begin(jobs, type), number);
    channel_end(jobs);
    channel_send(jobs, true);
}

/* It finishes with the number that it was answered, or else with its pid. */
static void act(const char *order, struct channel *jobs, struct channel *answers)
{
    struct message answer;
    uint64_t number = (uint64_t)getpid();
    if (text_equal(order, "die"))
        raise(SIGKILL);
    if (text_equal(order, "exhaust"))
        _exit(EXIT_OUT_OF_MEMORY);
    if (text_equal(order, "hang"))
        pause();
    if (text_equal(order, "babble"))
        report(jobs, MESSAGE_SETUP, 0);
    if (text_equal(order, "ask")) {
        report(jobs, MESSAGE_READ, 0);
        number = channel_await(answers, &answer) ? cursor_uleb(&answer.body) : 0;
    }
    report(jobs, MESSAGE_FINISHED, number);
}

static _Noreturn void be_child(void)
{
    struct channel jobs = channel_over(JOBS_FD), answers = channel_over(ANSWERS_FD);
    for (struct message message; channel_await(&jobs, &message);) {
        GUARD(input_free)
        struct input *input = message.type == MESSAGE_JOB ? take_input(&message.body) : NULL;
        if (input)
            act(input->source, &jobs, &answers);
    }
    _exit(0);
}

struct test_job {
    enum { PENDING, ASKING, FINISHED, LOST } state;
    uint64_t number;
    char cause[200];
    bool timed_out;
};

static bool on_message(void *context, struct message *message)
{
    struct test_job *job = context;
    if (message->type == MESSAGE_SETUP)
        return false;
    job->state = message->type == MESSAGE_READ ? ASKING : FINISHED;
    job->number = cursor_uleb(&message->body);
    return true;
}

static void on_lost(void *context, const char *cause, bool timed_out)
{
    struct test_job *job = context;
    *job = (struct test_job){LOST, .timed_out = timed_out};
    snprintf(job->cause, sizeof job->cause, "%s", cause ?: "");
}

DEFINE_GUARD(struct pool *, pool_free)

static struct pool *pool_of(size_t children, int64_t time_limit)
{
    static const struct child_options OPTIONS = {.memory_limit = 64 * MIB};
    return pool_new(children, time_limit, &OPTIONS, (struct pool_events){on_message, on_lost});
}

static enum offer offer(struct pool *pool, struct test_job *job, const char *order, bool lengthy)
{
    GUARD(input_free) struct input *input = input_new(order);
    *job = (struct test_job){PENDING};
    return pool_offer(pool, job, input, lengthy, NULL);
}

static void await(struct pool *pool, const struct test_job *job)
{
    struct pollfd fds[2 * POOL_MOST_CHILDREN];
    while (job->state == PENDING) {
        poll(fds, pool_prepare_wait(pool, fds), 10);
        pool_step(pool);
    }
}

TEST(a_second_child_starts_only_for_a_backlog)
{
    GUARD(pool_free) struct pool *pool = pool_of(2, HOUR);
    struct test_job jobs[5];
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        assert_int_equal(offer(pool, &jobs[i], "finish", false), OFFER_TAKEN);
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        await(pool, &jobs[i]);
        assert_int_equal(jobs[i].state, FINISHED);
        assert_int_equal(jobs[i].number == jobs[0].number, i < 4);
    }
}

TEST(a_full_pool_refuses_and_nothing_queues_behind_a_lengthy_job)
{
    GUARD(pool_free) struct pool *pool = pool_of(1, HOUR);
    struct test_job lengthy, other;
    assert_int_equal(offer(pool, &lengthy, "finish", true), OFFER_TAKEN);
    assert_int_equal(offer(pool, &other, "finish", false), OFFER_NO_ROOM);
    await(pool, &lengthy);
    assert_int_equal(offer(pool, &other, "hang", false), OFFER_TAKEN);
    assert_int_equal(offer(pool, &lengthy, "finish", true), OFFER_NO_ROOM);
    size_t taken = 1;
    while (offer(pool, &other, "finish", false) == OFFER_TAKEN)
        taken++;
    assert_int_equal(taken, pool_capacity(pool));
}

TEST(a_lost_child_is_blamed_on_its_oldest_job_alone_and_is_replaced)
{
    static const char *const CASES[][2] = {
        {"die", "died on it (Killed)"}, {"exhaust", "more than 64 MiB"}, {"babble", "died on it"}};
    GUARD(pool_free) struct pool *pool = pool_of(1, HOUR);
    struct test_job bad, behind;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        offer(pool, &bad, CASES[i][0], false);
        offer(pool, &behind, "hang", false);
        await(pool, &behind);
        assert_non_null(strstr(bad.cause, CASES[i][1]));
        assert_false(bad.timed_out);
        assert_int_equal(behind.state, LOST);
        assert_string_equal(behind.cause, "");
    }
    offer(pool, &behind, "finish", false);
    await(pool, &behind);
    assert_int_equal(behind.state, FINISHED);
}

TEST(a_silent_child_is_ended)
{
    GUARD(pool_free) struct pool *pool = pool_of(1, SECOND / 50);
    struct test_job job;
    offer(pool, &job, "hang", false);
    await(pool, &job);
    assert_true(job.timed_out);
    assert_non_null(strstr(job.cause, "--time-limit"));
}

TEST(an_answer_passes_the_jobs_that_are_queued)
{
    GUARD(pool_free) struct pool *pool = pool_of(1, HOUR);
    struct test_job asker, behind;
    offer(pool, &asker, "ask", false);
    offer(pool, &behind, "finish", false);
    await(pool, &asker);
    assert_int_equal(asker.state, ASKING);
    put_number(pool_answer(pool, &asker, MESSAGE_READ), 4711);
    pool_answered(pool, &asker);
    await(pool, &behind);
    assert_int_equal(asker.number, 4711);
    assert_int_equal(behind.state, FINISHED);
}

int main(int argc, char **argv)
{
    if (argc == 2 && text_equal(argv[1], CHILD_ARGUMENT))
        be_child();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_child_starts_only_for_a_backlog),
        cmocka_unit_test(a_full_pool_refuses_and_nothing_queues_behind_a_lengthy_job),
        cmocka_unit_test(a_lost_child_is_blamed_on_its_oldest_job_alone_and_is_replaced),
        cmocka_unit_test(a_silent_child_is_ended),
        cmocka_unit_test(an_answer_passes_the_jobs_that_are_queued),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
