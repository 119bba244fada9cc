#include "schema/turns.h"

#include "base/time.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* An older ticket is passed over, so that a process that was stopped in the queue does not block it. */
#define TICKET_LIFE SECOND
enum { JOB_BYTE = 0, POLL_MICROSECONDS = 1000 };

static bool open_log(struct turns *turns, sqlite3 *db)
{
    const char *path = sqlite3_db_filename(db, "main");
    if (turns->fd < 0 && path && *path)
        turns->fd = open(sqlite3_filename_wal(path), O_RDWR | O_CLOEXEC);
    return turns->fd >= 0;
}

static bool set_lock(const struct turns *turns, short type, int64_t byte)
{
    return !fcntl(turns->fd, F_OFD_SETLK, &(struct flock){.l_type = type, .l_start = byte, .l_len = 1});
}

/* Whether a living ticket is older than `time`. */
static bool has_ticket_before(const struct turns *turns, int64_t time)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = time_now() - TICKET_LIFE};
    lock.l_len = time - lock.l_start;
    return lock.l_len > 0 && !fcntl(turns->fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

void turns_wait(struct turns *turns, sqlite3 *db)
{
    int64_t ticket = time_now();
    if (!open_log(turns, db) || !set_lock(turns, F_RDLCK, ticket))
        return;
    turns->ticket = ticket;
    for (int64_t end = time_monotonic() + TICKET_LIFE;
         has_ticket_before(turns, ticket) && time_monotonic() < end;)
        usleep(POLL_MICROSECONDS);
}

void turns_leave(struct turns *turns)
{
    if (turns->ticket)
        set_lock(turns, F_UNLCK, turns->ticket);
    turns->ticket = 0;
}

bool turns_wanted(const struct turns *turns)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = JOB_BYTE + 1};
    return turns->fd >= 0 && !fcntl(turns->fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

bool turns_try_job(struct turns *turns, sqlite3 *db)
{
    return !open_log(turns, db) || set_lock(turns, F_WRLCK, JOB_BYTE) || errno != EAGAIN;
}

void turns_end_job(struct turns *turns)
{
    if (turns->fd >= 0)
        set_lock(turns, F_UNLCK, JOB_BYTE);
}

void turns_close(struct turns *turns)
{
    if (turns->fd >= 0)
        close(turns->fd);
    turns->fd = -1;
}
