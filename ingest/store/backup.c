#include "ingest/store/backup.h"

#include "base/system/file.h"
#include "base/text.h"
#include "ingest/symbols/symbol_store.h"
#include "schema/query.h"

#include <fcntl.h>
#include <unistd.h>

DEFINE_GUARD(sqlite3 *, sqlite3_close)

static bool check_destination(struct store *store, const struct backup *backup, struct error *error)
{
    GUARD(free) char *log = must_format("%s-wal", backup->path);
    struct stat own, other;
    bool exists = !stat(backup->path, &other);
    if (exists && !S_ISREG(other.st_mode))
        return failure(error, "%s is not a file; name the copy itself, as in backups/epicore.db",
                       backup->path);
    if (exists && !stat(store_path(store), &own) && own.st_dev == other.st_dev && own.st_ino == other.st_ino)
        return failure(error, "%s is the database itself; name another file", backup->path);
    if (exists && !backup->replace)
        return failure(error, "%s exists; name another file, or give --replace", backup->path);
    /* SQLite would play that log into the copy. */
    return access(log, F_OK) ||
           failure(error,
                   "%s exists, so a database of that name is in use or was not closed; name another file",
                   log);
}

/* The disk would keep an upload's sync waiting behind that of a whole database. */
static int copy_in_steps(sqlite3_backup *run, sqlite3 *copy)
{
    enum { PAGES_A_STEP = 8192 };
    sqlite3_file *file = NULL;
    sqlite3_file_control(copy, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    int status;
    while ((status = sqlite3_backup_step(run, PAGES_A_STEP)) == SQLITE_OK)
        if ((status = file->pMethods->xSync(file, SQLITE_SYNC_NORMAL)) != SQLITE_OK)
            break;
    return status;
}

/* The store's read transaction gives it one view of the file, and blocks no writer. */
static bool copy_pages(struct store *store, const char *path, struct error *error)
{
    GUARD(free) char *name = must_format("%s%s", *path == '/' ? "" : "./", path);
    GUARD(free) char *settings = sql_named(ingest_assets, "store/backup.sql:configure");
    GUARD(sqlite3_close) sqlite3 *copy = NULL;
    int status = sqlite3_open_v2(name, &copy, SQLITE_OPEN_READWRITE, NULL)
                     ?: sqlite3_exec(copy, settings, NULL, NULL, NULL);
    sqlite3_backup *run = status ? NULL : sqlite3_backup_init(copy, "main", store_connection(store), "main");
    status = run ? copy_in_steps(run, copy) : sqlite3_errcode(copy);
    sqlite3_backup_finish(run);
    if (status == SQLITE_DONE)
        return true;
    int cause = 0;
    sqlite3_file_control(copy, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
    return failure(error, "cannot copy %s to %s: %s", store_path(store), path,
                   cause ? strerror(cause) : sqlite3_errstr(status));
}

static bool copy_database(struct store *store, struct backup *backup, const char *partial,
                          struct error *error)
{
    struct stat status;
    if (!store_begin_read(store, error))
        return false;
    struct query query = query_start(store, ingest_assets, "store/backup.sql:crashes");
    bool copied = query_number(query, &backup->crashes, error) && copy_pages(store, partial, error);
    store_rollback(store);
    backup->bytes = stat(partial, &status) ? 0 : status.st_size;
    return copied && file_sync(partial, error);
}

bool backup_take(struct store *store, struct backup *backup, struct error *error)
{
    GUARD(arena_release) struct arena arena = {0};
    const char *path = backup->path, *symbol_store = symbol_store_beside(&arena, path);
    const char *folder = arena_format(&arena, "%.*s.", (int)(path_base_name(path) - path), path);
    char *partial = arena_format(&arena, "%s.part-XXXXXX", path);
    if (!check_destination(store, backup, error) || !folder_create(folder, error))
        return false;
    int fd = mkostemp(partial, O_CLOEXEC);
    if (fd < 0)
        return failure_errno(error, "cannot write %s", path);
    close(fd);
    /* The binaries come second, so that none is lacking that a crash of the copy was analyzed with. */
    bool taken = copy_database(store, backup, partial, error) &&
                 symbol_store_copy(symbol_store_beside(&arena, store_path(store)), symbol_store,
                                   &backup->symbol_files, error) &&
                 (!rename(partial, path) || failure_errno(error, "cannot write %s", path));
    unlink(partial);
    return taken && file_sync(folder, error);
}
