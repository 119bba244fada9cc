#include "ci/supervise/deaths.h"

#include "base/system/environment.h"
#include "base/system/file.h"
#include "base/text.h"
#include "base/time.h"
#include "record/json.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

bool deaths_open(struct deaths *deaths, const char *folder, struct error *error)
{
    *deaths = (struct deaths){.temporary = !folder};
    if (!folder) {
        const char *parent = setting(&deaths->arena, "TMPDIR", NULL) ?: "/var/tmp";
        if (!(folder = mkdtemp(arena_format(&deaths->arena, "%s/epicore-run-XXXXXX", parent))))
            return failure_errno(
                error, "cannot make a folder for the cores in %s; set TMPDIR or pass --keep DIR", parent);
    } else if (!folder_create(folder, error)) {
        return false;
    }
    GUARD(free) char *resolved = realpath(folder, NULL);
    if (!resolved || access(resolved, W_OK))
        return failure_errno(error, "cannot write to %s", folder);
    deaths->folder = arena_copy(&deaths->arena, resolved);
    return true;
}

size_t deaths_tidy(struct deaths *deaths)
{
    size_t left = 0;
    FOR_EACH (death, &deaths->list) {
        if (death->core && death->needless) {
            unlink(death->core);
            unlink(arena_format(&deaths->arena, "%s.json", death->core));
        }
        left += death->core && !death->needless;
    }
    for (size_t i = 0; !left && i < deaths->binaries.count; i++)
        unlink(deaths->binaries.items[i]);
    if (!left && deaths->temporary)
        rmdir(deaths->folder);
    return left;
}

void deaths_release(struct deaths *deaths)
{
    vector_release(&deaths->list);
    vector_release(&deaths->binaries);
    arena_release(&deaths->arena);
}

bool signal_dumps(int signal)
{
    return signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGILL ||
           signal == SIGFPE || signal == SIGTRAP || signal == SIGSYS || signal == SIGQUIT ||
           signal == SIGXCPU || signal == SIGXFSZ;
}

struct death *deaths_add(struct deaths *deaths, struct death death)
{
    if (death.signal == SIGTERM || death.signal == SIGINT || death.signal == SIGHUP ||
        death.signal == SIGPIPE || (death.signal == SIGKILL && deaths->ignores_kills))
        return NULL;
    /* Harnesses kill by the thousand, and must not use up the room of the crashes. */
    bool crash = !death.signal || signal_dumps(death.signal);
    if (deaths->list.count >= (crash ? MOST_DEATHS : MOST_DEATHS / 10)) {
        deaths->uncounted += crash;
        return NULL;
    }
    death.time = death.time ?: time_now();
    death.program = death.program ? utf8_copy(&deaths->arena, death.program, RECORD_MOST_TEXT) : NULL;
    death.command_line = arena_copy(&deaths->arena, death.command_line);
    death.why_none = arena_copy(&deaths->arena, death.why_none);
    return memcpy(vector_add(&deaths->list), &death, sizeof death);
}

struct death *deaths_find(struct deaths *deaths, pid_t pid, int signal)
{
    for (size_t i = deaths->list.count; i-- > 0;)
        if (deaths->list.items[i].pid == pid && deaths->list.items[i].signal == signal)
            return &deaths->list.items[i];
    return NULL;
}

struct death *deaths_find_core(struct deaths *deaths, const char *path)
{
    FOR_EACH (death, &deaths->list)
        if (death->core && text_equal(death->core, path))
            return death;
    return NULL;
}

/* The folder may hold an earlier run's files, and a pid comes round again. */
static int create_unique(struct deaths *deaths, const char *name, const char **path)
{
    char *plain = arena_copy(&deaths->arena, name);
    for (char *at = plain; *at; at++)
        *at = isalnum((unsigned char)*at) || strchr(".-+", *at) ? *at : '_';
    for (int attempt = 1;; attempt++) {
        *path = attempt == 1 ? arena_format(&deaths->arena, "%s/%s", deaths->folder, plain)
                             : arena_format(&deaths->arena, "%s/%s-%d", deaths->folder, plain, attempt);
        int fd = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (fd >= 0 || errno != EEXIST)
            return fd;
    }
}

int deaths_create_core(struct deaths *deaths, struct death *death)
{
    const char *path,
        *name = arena_format(&deaths->arena, "core.%.64s.%d", death->program ?: "", (int)death->pid);
    int fd = create_unique(deaths, name, &path);
    death->core = fd < 0 ? NULL : path;
    death->why_none =
        fd < 0 ? arena_format(&deaths->arena, "cannot write %s: %s", path, strerror(errno)) : NULL;
    return fd;
}

void deaths_lose_core(struct deaths *deaths, struct death *death, const char *why)
{
    unlink(TAKE(death->core));
    death->why_none = arena_copy(&deaths->arena, why);
}

void deaths_keep_binary(struct deaths *deaths, int fd, const char *name)
{
    const char *path;
    GUARD(close) int copy = create_unique(deaths, name, &path);
    if (copy >= 0 && fd_copy(fd, copy))
        *vector_add(&deaths->binaries) = path;
    else if (copy >= 0)
        unlink(path);
}

bool deaths_write_sidecars(struct deaths *deaths, const struct facts *facts, struct error *error)
{
    GUARD(record_free) struct record *place = record_new();
    facts_apply(facts, place);
    json_t *labels = json_object();
    FOR_EACH (label, &place->labels)
        json_object_set_new(labels, label->key, json_string(label->value));
    GUARD(json_decref) json_t *sidecar = json_pack("{ss* so}", "host", place->host, "labels", labels);
    FOR_EACH (death, &deaths->list) {
        char time[TIME_TEXT_SIZE];
        json_object_set_new(sidecar, "time", json_string(time_to_text(death->time, time)));
        GUARD(free) char *text = death->core ? json_dumps(sidecar, 0) : NULL;
        if (text &&
            !file_replace(arena_format(&deaths->arena, "%s.json", death->core), text, strlen(text), error))
            return false;
    }
    return true;
}

/* A wrapper calls raise or kill. A program that gives up of its own accord goes through abort. */
static bool gave_up(const struct record *record)
{
    static const char *const ABORT[] = {"abort", "__GI_abort", NULL};
    FOR_EACH (frame, &record->frames)
        if (text_among(frame->function, ABORT))
            return true;
    return record->message || record->features.sender != SENDER_SELF;
}

const struct death *death_echoed(const struct deaths *deaths, const struct death *death,
                                 const struct record *record)
{
    if (!death->self_sent || !death->pid || (record && gave_up(record)))
        return NULL;
    for (size_t i = deaths->list.count; i-- > 0;) {
        const struct death *child = &deaths->list.items[i];
        if (child != death && child->parent == death->pid && child->signal == death->signal)
            return child;
    }
    return NULL;
}
