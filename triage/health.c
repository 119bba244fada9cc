#include "triage/health.h"

#include "base/system/file.h"
#include "base/system/lock.h"
#include "base/text.h"
#include "base/time.h"
#include "epidemiology/words.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define FILE_BYTES (16 * KIB)
#define STALE_AFTER (5 * MINUTE)

static const struct {
    const char *name, *effect;
} JOBS[JOB_COUNT] = {
    [JOB_STORING] = {"storing", "Uploads and decisions cannot be stored."},
    [JOB_STATISTICS] = {"statistics", "Findings and verdicts are out of date."},
    [JOB_WEBHOOK] = {"webhook", "News is not reaching the webhook."},
    [JOB_WATCHING] = {"watching", "Crashes from the sources are not being stored."},
    [JOB_LATE_SYMBOLS] = {"late-symbols", "Crashes are not getting the symbols that came late."},
    [JOB_THINNING] = {"thinning", "Old samples are not being thinned."},
    [JOB_SEARCH] = {"search", "A search misses the latest crashes."},
    [JOB_DISK] = {"disk", "The disk is nearly full."},
};

static struct {
    pthread_mutex_t lock;
    bool is_service;
    int fd;
    struct {
        int64_t since; /* 0 while it works */
        struct error problem;
    } jobs[JOB_COUNT];
    struct room room;
} health = {PTHREAD_MUTEX_INITIALIZER, .fd = -1};

const char *job_name(enum service_job job)
{
    return JOBS[job].name;
}

const char *room_part_name(enum room_part part)
{
    return (const char *const[]){"records", "specimens", "unused", "log", "binaries", "uploads"}[part];
}

static char *path_beside(const char *database)
{
    return must_format("%s.spool/health", database);
}

static json_t *own_troubles(void)
{
    json_t *troubles = json_array();
    for (enum service_job job = 0; job < JOB_COUNT; job++)
        if (health.jobs[job].since)
            json_array_append_new(troubles,
                                  json_pack("{ss so ss so}", "job", JOBS[job].name, "since",
                                            time_json(health.jobs[job].since), "effect", JOBS[job].effect,
                                            "problem", text_json(health.jobs[job].problem.message)));
    return troubles;
}

/* If even this fails, the service's pages and metrics still tell. */
static void write_file(void)
{
    GUARD(json_decref) json_t *troubles = own_troubles();
    GUARD(free) char *text = memset(must_allocate(FILE_BYTES, 1), ' ', FILE_BYTES);
    if (json_dumpb(troubles, text, FILE_BYTES, JSON_COMPACT) <= FILE_BYTES)
        TEMP_FAILURE_RETRY(pwrite(health.fd, text, FILE_BYTES, 0));
}

void health_publish(const char *database)
{
    GUARD(free) char *path = path_beside(database);
    LOCKED(&health.lock);
    health.is_service = true;
    health.fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    write_file();
}

void health_withdraw(void)
{
    LOCKED(&health.lock);
    memset(health.jobs, 0, sizeof health.jobs);
    write_file();
    close_guard(&health.fd);
    health.fd = -1;
}

bool health_note(enum service_job job, const char *problem)
{
    LOCKED(&health.lock);
    if (text_equal(problem, health.jobs[job].since ? health.jobs[job].problem.message : NULL))
        return false;
    if (!problem || !health.jobs[job].since)
        health.jobs[job].since = problem ? time_now() / SECOND * SECOND : 0;
    error_set(&health.jobs[job].problem, "%s", problem ?: "");
    write_file();
    return true;
}

void health_note_room(struct room room)
{
    LOCKED(&health.lock);
    health.room = room;
    futimens(health.fd, NULL);
}

struct room health_room(void)
{
    LOCKED(&health.lock);
    return health.room;
}

json_t *health_troubles(const char *database)
{
    LOCKED(&health.lock);
    if (health.is_service)
        return own_troubles();
    GUARD(free) char *path = path_beside(database);
    struct stat status;
    GUARD(close) int fd = file_open_regular(path, &status);
    bool is_live = fd >= 0 && time_from_timespec(status.st_mtim) > time_now() - STALE_AFTER;
    GUARD(json_decref) json_t *troubles = is_live ? json_loadfd(fd, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    return json_is_array(troubles) ? TAKE(troubles) : json_array();
}
