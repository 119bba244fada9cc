#include "server/inquiry/inquiry.h"

#include "base/stop.h"
#include "base/system/lock.h"
#include "base/text.h"
#include "epidemiology/study/sample.h"
#include "ingest/pool/process.h"
#include "ingest/pool/protocol.h"

#include <malloc.h>
#include <poll.h>

/* A condition takes a byte for each crash that was ever stored. */
#define MOST_CONDITION_BYTES (256 * MIB)
enum { LONGEST_WAIT_MS = 50, LARGE_STUDY = 100000 /* crashes */ };

/* An inquiry that waits for its turn, or has it. */
struct asker {
    const struct inquiry *inquiry;
    const struct crash_filter *filter; /* this and the next are of a study, and else NULL */
    struct study *study;
    int64_t asked;
    bool has_turn;
    bool is_served; /* another has given it a copy of the same study */
};

struct child_inquirer {
    struct inquirer interface;
    pthread_mutex_t lock, large_study;
    pthread_cond_t turn_ended;
    const char *database;
    int64_t time_limit;
    VECTOR(struct asker *) askers;
    size_t running;
};

static bool has_gone(int client, struct error *error)
{
    struct pollfd socket = {client, POLLRDHUP};
    if (!client || poll(&socket, 1, 0) <= 0)
        return false;
    error_set(error, "the query was abandoned");
    return true;
}

static bool is_same_study(const struct asker *a, const struct asker *b)
{
    if (!a->study || !b->study || !text_equal(a->inquiry->sql, b->inquiry->sql))
        return false;
    if (a->inquiry->disclosure != b->inquiry->disclosure ||
        a->filter->with_messages != b->filter->with_messages)
        return false;
    for (size_t i = 0; i < FILTER_COUNT; i++)
        if (!text_equal(a->filter->values[i], b->filter->values[i]))
            return false;
    return true;
}

static bool is_asked_earlier(const struct child_inquirer *inquirer, const struct asker *asker)
{
    for (struct asker *const *other = inquirer->askers.items; *other != asker; other++)
        if (!(*other)->is_served && is_same_study(*other, asker))
            return true;
    return false;
}

/* Turns go in order of arrival, but one study is not made twice at once. */
static bool must_wait(const struct child_inquirer *inquirer, const struct asker *asker)
{
    size_t ahead = inquirer->running;
    for (struct asker *const *other = inquirer->askers.items; *other != asker; other++)
        ahead += !(*other)->has_turn && !(*other)->is_served && !is_asked_earlier(inquirer, *other);
    return ahead >= MOST_INQUIRIES || is_asked_earlier(inquirer, asker);
}

/* False if it gets no turn: it may have been served meanwhile. */
static bool begin_turn(struct child_inquirer *inquirer, struct asker *asker, struct error *error)
{
    LOCKED(&inquirer->lock);
    if (inquirer->askers.count - inquirer->running >= MOST_INQUIRIES_WAITING)
        return failure(error, "too many queries are running; try again");
    asker->asked = time_monotonic();
    *vector_add(&inquirer->askers) = asker;
    while (must_wait(inquirer, asker)) {
        condition_wait(&inquirer->turn_ended, &inquirer->lock, LONGEST_WAIT_MS * SECOND / 1000);
        if (asker->is_served || has_gone(asker->inquiry->client, error)) {
            vector_keep(other, &inquirer->askers, *other != asker);
            pthread_cond_broadcast(&inquirer->turn_ended);
            return false;
        }
    }
    asker->has_turn = true;
    inquirer->running++;
    return true;
}

static size_t count_inquiries(struct inquirer *interface)
{
    struct child_inquirer *inquirer = (struct child_inquirer *)interface;
    LOCKED(&inquirer->lock);
    return inquirer->askers.count;
}

/* A study has all that was stored by `as_of`, and so serves those who had asked for the same one by then. */
static void share_study(struct child_inquirer *inquirer, const struct asker *asker, int64_t as_of)
{
    LOCKED(&inquirer->lock);
    FOR_EACH (each, &inquirer->askers) {
        struct asker *other = *each;
        if (!other->has_turn && !other->is_served && other->asked < as_of && is_same_study(other, asker)) {
            study_copy(other->study, asker->study);
            other->is_served = true;
        }
    }
}

static void end_turn(struct child_inquirer *inquirer, const struct asker *asker)
{
    LOCKED(&inquirer->lock);
    vector_keep(other, &inquirer->askers, *other != asker);
    inquirer->running--;
    pthread_cond_broadcast(&inquirer->turn_ended);
}

static void ask(struct channel *channel, const struct child_inquirer *inquirer, const struct inquiry *inquiry)
{
    struct buffer *out = channel_begin(channel, MESSAGE_INQUIRY);
    buffer_append(out, inquiry, sizeof *inquiry);
    put_text(out, inquirer->database);
    put_text(out, inquiry->sql);
    channel_end(channel);
}

static bool await_reply(struct channel *channel, int64_t time, int client, struct message *reply,
                        struct error *error)
{
    for (int64_t end = time_monotonic() + time; !channel_next(channel, reply);) {
        if (time_monotonic() > end)
            return failure(error, "the query ran for more than %g s; narrow it, or run it with 'epicore sql'",
                           (double)time / SECOND);
        if (stop_requested())
            return failure(error, "the service is stopping");
        if (has_gone(client, error))
            return false;
        channel_send(channel, false);
        poll(&(struct pollfd){channel->fd, (short)(POLLIN | (channel_has_unsent(channel) ? POLLOUT : 0))}, 1,
             LONGEST_WAIT_MS);
        if (!channel_receive(channel, false))
            return failure(error, "the query's process died, perhaps for want of memory");
    }
    return true;
}

static enum inquiry_outcome take_reply(struct cursor body, struct buffer *answer, struct error *error)
{
    enum inquiry_outcome outcome = (enum inquiry_outcome)cursor_integer(&body, 1);
    if (outcome != INQUIRY_ANSWERED) {
        error_set(error, "%.*s", (int)body.left, (const char *)body.at);
        return outcome;
    }
    return buffer_append(answer, body.at, body.left) || failure(error, "the answer is too large")
               ? INQUIRY_ANSWERED
               : INQUIRY_REFUSED;
}

static enum inquiry_outcome run_in_child(const struct child_inquirer *inquirer, const struct inquiry *inquiry,
                                         struct buffer *answer, struct error *error)
{
    int fd;
    GUARD(close) int second_channel = -1; /* which only the analysis of cores uses */
    pid_t pid = child_process_start(&fd, &second_channel, error);
    if (pid < 0)
        return INQUIRY_BROKEN;
    struct channel channel = channel_over(fd);
    struct message reply;
    int64_t time = inquirer->time_limit * (inquiry->kind == INQUIRY_CONDITION ? STUDY_TIMES_AS_LONG : 1);
    ask(&channel, inquirer, inquiry);
    bool replied = await_reply(&channel, time, inquiry->client, &reply, error);
    enum inquiry_outcome outcome = stop_requested() ? INQUIRY_BUSY : INQUIRY_REFUSED;
    if (replied)
        outcome = take_reply(reply.body, answer, error);
    channel_release(&channel);
    child_process_end(pid, replied);
    return outcome;
}

static enum inquiry_outcome run_in_turn(struct inquirer *interface, const struct inquiry *inquiry,
                                        struct buffer *answer, struct error *error)
{
    struct child_inquirer *inquirer = (struct child_inquirer *)interface;
    struct asker asker = {inquiry};
    if (!begin_turn(inquirer, &asker, error))
        return INQUIRY_BUSY;
    enum inquiry_outcome outcome = run_in_child(inquirer, inquiry, answer, error);
    end_turn(inquirer, &asker);
    return outcome;
}

/* Gives NULL and sets `too_large` if more than `most` crashes are chosen. */
static struct study_sample *load_sample(struct store *store, struct shared_table *shared,
                                        const struct study_question *question, size_t most, bool *too_large,
                                        struct error *error)
{
    const struct crash_table *table = shared_table_borrow(shared, store, error);
    if (!table)
        return NULL;
    GUARD(vector_release) member_list chosen = {0};
    bool is_chosen = study_choose(store, table, question, &chosen, error);
    *too_large = is_chosen && chosen.count > most;
    struct study_sample *sample =
        is_chosen && !*too_large ? study_sample_load(store, table, question, &chosen, error) : NULL;
    shared_table_return(shared);
    return sample;
}

/* A large study takes memory in proportion to its crashes, so one runs at a time. It does not wait with the
 * table in hand. Its arrays could not use the memory that the heap has kept, which goes back to the system
 * first. */
static bool study_here(struct child_inquirer *inquirer, struct store *store, struct shared_table *shared,
                       const struct study_question *question, struct study *study, struct error *error)
{
    bool is_large = false;
    struct study_sample *sample = load_sample(store, shared, question, LARGE_STUDY, &is_large, error);
    if (!is_large)
        return sample && study_conclude(study, sample, store, error);
    store_rollback(store);
    LOCKED(&inquirer->large_study);
    malloc_trim(0);
    sample = load_sample(store, shared, question, SIZE_MAX, &is_large, error);
    return sample && study_conclude(study, sample, store, error);
}

static enum inquiry_outcome make_study(struct child_inquirer *inquirer, struct store *store,
                                       struct shared_table *shared, const struct asker *asker,
                                       struct error *error)
{
    GUARD(buffer_release) struct buffer answer = {.limit = MOST_CONDITION_BYTES + MIB};
    if (asker->inquiry->sql) {
        enum inquiry_outcome outcome = run_in_child(inquirer, asker->inquiry, &answer, error);
        if (outcome != INQUIRY_ANSWERED)
            return outcome;
        if (!condition_in(&answer)) {
            error_set(error, "the query's answer cannot be read");
            return INQUIRY_BROKEN;
        }
    }
    struct study_question question = {asker->filter, condition_in(&answer)};
    return study_here(inquirer, store, shared, &question, asker->study, error) ? INQUIRY_ANSWERED
                                                                               : INQUIRY_BROKEN;
}

/* It changes whenever another connection commits. */
static bool read_data_version(struct store *store, int64_t *version, struct error *error)
{
    store_rollback(store);
    return query_number(query_start(store, schema_assets, "store.sql:data_version"), version, error);
}

/* Moves `as_of` on to the study's end if nothing was stored meanwhile. */
static enum inquiry_outcome make_dated_study(struct child_inquirer *inquirer, struct shared_table *shared,
                                             const struct asker *asker, int64_t *as_of, struct error *error)
{
    int64_t before = 0, after = 0;
    GUARD(store_close) struct store *store = store_open_reader(inquirer->database, error);
    if (!store || !read_data_version(store, &before, error))
        return INQUIRY_BROKEN;
    enum inquiry_outcome outcome = make_study(inquirer, store, shared, asker, error);
    int64_t ended = time_monotonic();
    if (read_data_version(store, &after, NULL) && after == before)
        *as_of = ended;
    return outcome;
}

static enum inquiry_outcome study_in_turn(struct inquirer *interface, struct shared_table *shared,
                                          struct inquiry inquiry, const struct crash_filter *filter,
                                          struct study *study, struct error *error)
{
    struct child_inquirer *inquirer = (struct child_inquirer *)interface;
    inquiry.most_bytes = MOST_CONDITION_BYTES;
    struct asker asker = {&inquiry, filter, study};
    if (!begin_turn(inquirer, &asker, error))
        return asker.is_served ? INQUIRY_ANSWERED : INQUIRY_BUSY;
    int64_t as_of = time_monotonic();
    enum inquiry_outcome outcome = make_dated_study(inquirer, shared, &asker, &as_of, error);
    if (outcome == INQUIRY_ANSWERED)
        share_study(inquirer, &asker, as_of);
    end_turn(inquirer, &asker);
    return outcome;
}

struct inquirer *inquirer_new(const char *database, int64_t time_limit)
{
    struct child_inquirer *inquirer = NEW(struct child_inquirer);
    *inquirer = (struct child_inquirer){{run_in_turn, study_in_turn, count_inquiries},
                                        PTHREAD_MUTEX_INITIALIZER,
                                        PTHREAD_MUTEX_INITIALIZER,
                                        PTHREAD_COND_INITIALIZER,
                                        database,
                                        time_limit};
    return &inquirer->interface;
}

void inquirer_free(struct inquirer *inquirer)
{
    if (inquirer)
        vector_release(&((struct child_inquirer *)inquirer)->askers);
    free(inquirer);
}
