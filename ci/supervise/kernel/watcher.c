#include "ci/supervise/kernel/watcher.h"

#include "base/map.h"
#include "base/system/file.h"
#include "ci/supervise/kernel/owner.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <sys/inotify.h>
#include <unistd.h>

struct sighted_file {
    const char *path;
    int fd; /* negative if the file was gone, or had been replaced, before it could be opened */
    struct stat status;
};

struct watcher {
    struct core_route route;
    void (*warn)(const char *message);
    int fd;
    struct arena arena;
    struct map folders; /* paths, by watch descriptor */
    struct map found;   /* the files that were there before their folder was watched */
    VECTOR(struct sighted_file) sightings;
    bool warned;
};

static void warn_of_gap(struct watcher *watcher, const char *cause)
{
    if (!watcher->warned)
        watcher->warn(arena_format(&watcher->arena, "cores can be missed: %s; use --capture trace", cause));
    watcher->warned = true;
}

static bool is_held(const struct watcher *watcher, const struct stat *status)
{
    FOR_EACH (sighting, &watcher->sightings)
        if (sighting->fd >= 0 && sighting->status.st_dev == status->st_dev &&
            sighting->status.st_ino == status->st_ino)
            return true;
    return false;
}

/* `announced` is false for a file that was found in a new folder, and may be announced as well. */
static void sight(struct watcher *watcher, const char *path, bool announced)
{
    struct sighted_file sighting = {arena_copy(&watcher->arena, path)};
    sighting.fd = file_open_regular(path, &sighting.status);
    if (sighting.fd < 0 && errno != ENOENT) {
        if (errno == EMFILE || errno == EACCES)
            warn_of_gap(watcher, arena_format(&watcher->arena, "%s: %s", path, strerror(errno)));
        return;
    }
    if (sighting.fd >= 0 && is_held(watcher, &sighting.status)) {
        close(sighting.fd);
        sighting.fd = -1;
    }
    if (announced || sighting.fd >= 0)
        *vector_add(&watcher->sightings) = sighting;
    /* Marks that its announcement, if one is on its way, is no second file. */
    if (!announced && sighting.fd >= 0)
        map_add(&watcher->found, path, strlen(path))->value = watcher;
}

static void watch_tree(struct watcher *watcher, const char *root, bool is_new)
{
    FTS *walk = fts_open((char *[]){(char *)root, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    for (FTSENT *entry; walk && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D && !strcmp(entry->fts_name, ".git")) {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_D) {
            /* Deletions keep the kernel from folding two creations of one name into one event. */
            int watch = inotify_add_watch(watcher->fd, entry->fts_path, IN_CREATE | IN_DELETE | IN_MOVED_TO);
            if (watch >= 0)
                map_add(&watcher->folders, &watch, sizeof watch)->value =
                    arena_copy(&watcher->arena, entry->fts_path);
            else if (errno == ENOSPC)
                warn_of_gap(watcher, "there are more folders than inotify may watch");
        } else if (is_new && entry->fts_info != FTS_DP && !fnmatch(watcher->route.name, entry->fts_name, 0)) {
            sight(watcher, entry->fts_path, false);
        }
    }
    if (walk)
        fts_close(walk);
}

struct watcher *watcher_new(const struct core_route *route, const text_list *more,
                            void (*warn)(const char *message), struct error *error)
{
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (fd < 0)
        return error_set_errno(error, "cannot watch for cores"), NULL;
    struct watcher *watcher = NEW(struct watcher);
    *watcher = (struct watcher){*route, warn, fd};
    watch_tree(watcher, *route->folder ? route->folder : ".", false);
    for (size_t i = 0; !*route->folder && i < more->count; i++)
        watch_tree(watcher, more->items[i], false);
    return watcher;
}

void watcher_free(struct watcher *watcher)
{
    if (!watcher)
        return;
    FOR_EACH (sighting, &watcher->sightings)
        close_guard(&sighting->fd);
    close(watcher->fd);
    vector_release(&watcher->sightings);
    map_release(&watcher->folders);
    map_release(&watcher->found);
    arena_release(&watcher->arena);
    free(watcher);
}

int watcher_fd(const struct watcher *watcher)
{
    return watcher->fd;
}

static void take_event(struct watcher *watcher, const struct inotify_event *event)
{
    const char *folder = map_get(&watcher->folders, &event->wd, sizeof event->wd);
    if (event->mask & IN_Q_OVERFLOW)
        warn_of_gap(watcher, "files came faster than inotify could tell of them");
    if (!folder || !event->len || event->mask & IN_DELETE)
        return;
    GUARD(free) char *path = must_format("%s/%s", folder, event->name);
    if (event->mask & IN_ISDIR) {
        watch_tree(watcher, path, event->mask & IN_CREATE);
    } else if (event->mask & IN_CREATE && !fnmatch(watcher->route.name, event->name, 0)) {
        struct map_entry *found_early = map_add(&watcher->found, path, strlen(path));
        sight(watcher, path, !TAKE(found_early->value));
    }
}

void watcher_step(struct watcher *watcher)
{
    __attribute__((aligned(__alignof__(struct inotify_event)))) char bytes[16384];
    for (ssize_t got; (got = read(watcher->fd, bytes, sizeof bytes)) > 0;) {
        for (const char *at = bytes; at < bytes + got;) {
            const struct inotify_event *event = (const void *)at;
            take_event(watcher, event);
            at += sizeof *event + event->len;
        }
    }
}

static void move_core(const struct sighted_file *sighting, struct deaths *deaths, struct death *death)
{
    struct stat now;
    bool in_place = !lstat(sighting->path, &now) && now.st_dev == sighting->status.st_dev &&
                    now.st_ino == sighting->status.st_ino;
    GUARD(close) int out = deaths_create_core(deaths, death);
    if (out < 0 || (in_place && !rename(sighting->path, death->core)))
        return;
    if (!fd_copy(sighting->fd, out))
        deaths_lose_core(deaths, death,
                         arena_format(&deaths->arena, "cannot copy %s: %s", sighting->path, strerror(errno)));
    else if (in_place)
        unlink(sighting->path);
}

/* Whether it was a core of ours. */
static bool settle(struct watcher *watcher, const struct sighted_file *sighting, const char *mark,
                   struct deaths *deaths)
{
    struct death found;
    enum ownership ownership = core_ownership(sighting->fd, mark, deaths, &found);
    if (ownership == UNCLAIMED)
        watcher->warn(arena_format(&watcher->arena,
                                   "%s: left alone: nothing ties this core of %s to the command",
                                   sighting->path, found.program));
    if (ownership == UNREADABLE)
        deaths_add(deaths, (struct death){.why_none = arena_format(&deaths->arena, "%s cannot be read",
                                                                   sighting->path)});
    if (ownership != OWNED)
        return false;
    struct death *death = deaths_find(deaths, found.pid, found.signal);
    if (death && !death->core)
        *death = found;
    else
        death = deaths_add(deaths, found);
    if (death)
        move_core(sighting, deaths, death);
    return true;
}

void watcher_finish(struct watcher *watcher, const char *mark, struct deaths *deaths)
{
    GUARD(map_release) struct map had_cores = {0};
    watcher_step(watcher);
    FOR_EACH (sighting, &watcher->sightings)
        if (sighting->fd >= 0 && settle(watcher, sighting, mark, deaths))
            map_add(&had_cores, sighting->path, strlen(sighting->path))->value = watcher;
    FOR_EACH (sighting, &watcher->sightings)
        if (sighting->fd < 0 && map_get(&had_cores, sighting->path, strlen(sighting->path)))
            deaths_add(deaths, (struct death){.why_none = arena_format(
                                                  &deaths->arena,
                                                  "another core replaced %s at once; use --capture trace",
                                                  sighting->path)});
}
