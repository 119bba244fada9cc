/* What is wrong with the running service, and what takes its room. The database may be the very thing that
 * cannot be written, so this is kept in the service's memory. A small file of fixed size, which is rewritten
 * in place even on a full disk, tells other processes. Any thread may call these. */
#pragma once

#include "record/json.h"

enum service_job {
    JOB_STORING,
    JOB_STATISTICS,
    JOB_WEBHOOK,
    JOB_WATCHING,
    JOB_LATE_SYMBOLS,
    JOB_THINNING,
    JOB_SEARCH,
    JOB_DISK, /* it fails when the disk is nearly full */
    JOB_COUNT
};
/* As the API and the metrics spell it. */
const char *job_name(enum service_job job);

enum room_part {
    ROOM_RECORDS,
    ROOM_SPECIMENS,
    ROOM_UNUSED,
    ROOM_LOG,
    ROOM_BINARIES,
    ROOM_UPLOADS,
    ROOM_PART_COUNT
};
const char *room_part_name(enum room_part part);

/* In bytes. */
struct room {
    int64_t parts[ROOM_PART_COUNT];
    int64_t disk_free, disk_size; /* a size of 0 if nothing has been measured */
};

/* Makes this process the service of a database, whose spool folder it has claimed. */
void health_publish(const char *database);
void health_withdraw(void);
/* The outcome of a job's last round; `problem` is NULL if it went well. True if that is a change. */
bool health_note(enum service_job job, const char *problem);
/* Call it every few seconds: a file that has gone stale is a dead service's. */
void health_note_room(struct room room);

struct room health_room(void);
/* [{job, since, effect, problem}] of the jobs that fail in the database's service, if one is running. */
json_t *health_troubles(const char *database);
