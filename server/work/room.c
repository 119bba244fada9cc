#include "server/work/room.h"

#include "base/size.h"
#include "base/system/file.h"
#include "schema/query.h"
#include "server/http/spool.h"
#include "triage/health.h"

#include <sys/statvfs.h>

/* It warns when less than a share of the disk is free. That is held between a few times the reserve under
 * which uploads are refused, and what a large disk does not use up in weeks. */
enum { LOW_PERCENT = 15 };
#define LOW_AT_LEAST (4 * SPOOL_RESERVE)
#define LOW_AT_MOST (20 * GIB)

static bool measure_database(struct store *store, struct room *room, struct error *error)
{
    GUARD(free) char *log = must_format("%s-wal", store_path(store));
    struct stat status;
    room->parts[ROOM_LOG] = stat(log, &status) ? 0 : status.st_size;
    struct query query = query_start(store, server_assets, "work/room.sql:database");
    if (query_next(&query)) {
        room->parts[ROOM_UNUSED] = column_integer(&query, 1);
        room->parts[ROOM_SPECIMENS] = column_integer(&query, 2);
        room->parts[ROOM_RECORDS] =
            column_integer(&query, 0) - room->parts[ROOM_UNUSED] - room->parts[ROOM_SPECIMENS];
    }
    return query_finish(&query, error);
}

bool room_check(const struct server *server, struct store *store, struct error *error)
{
    struct room room = {.parts[ROOM_BINARIES] = (int64_t)folder_bytes(server->symbol_store),
                        .parts[ROOM_UPLOADS] = (int64_t)folder_bytes(server->spool_folder)};
    struct statvfs disk = {0};
    statvfs(store_path(store), &disk);
    uint64_t size = disk.f_blocks * disk.f_frsize, available = disk.f_bavail * disk.f_frsize;
    room.disk_size = (int64_t)size;
    room.disk_free = (int64_t)available;
    measure_database(store, &room, NULL); /* the other jobs say if it cannot be read */
    health_note_room(room);
    uint64_t low = MIN(MAX(size / 100 * LOW_PERCENT, LOW_AT_LEAST), LOW_AT_MOST);
    if (!size || available >= low)
        return true;
    /* The words stay the same while it lasts, so that the log has them once. */
    return failure(error, "less than %s is free; see the page Gaps, and 'epicore prune --help'",
                   size_text(low).text);
}
