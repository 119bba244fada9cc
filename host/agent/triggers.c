#include "host/agent/triggers.h"

#include "base/time.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/vfs.h>
#include <unistd.h>

/* A trigger fires once a window for as long as a stall lasts; after this much silence it is a new stall. */
#define STALL_GAP (5 * SECOND)
/* Each report uses this much of a credit that grows with time. */
#define REPORT_COST (20 * SECOND)
#define MOST_CREDIT (6 * REPORT_COST)

struct trigger {
    char *path;
    int fd; /* negative where the kernel refused, which is not asked again while the file is there */
    int64_t fired_at;
};

struct triggers {
    VECTOR(struct trigger) all;
    int64_t stall, credit, credited_at;
};

struct triggers *triggers_new(int64_t stall)
{
    struct triggers *triggers = NEW(struct triggers);
    *triggers = (struct triggers){.stall = stall, .credit = MOST_CREDIT, .credited_at = time_monotonic()};
    return triggers;
}

static void drop(struct triggers *triggers, size_t index)
{
    struct trigger *trigger = &triggers->all.items[index];
    close_guard(&trigger->fd);
    free(trigger->path);
    *trigger = triggers->all.items[--triggers->all.count];
}

void triggers_free(struct triggers *triggers)
{
    if (!triggers)
        return;
    while (triggers->all.count)
        drop(triggers, 0);
    vector_release(&triggers->all);
    free(triggers);
}

static bool ask(int fd, const char *resource, int64_t stall, int64_t window)
{
    char request[64];
    int length = snprintf(request, sizeof request, "%s %" PRId64 " %" PRId64,
                          strcmp(resource, "irq") ? "some" : "full", stall, window);
    return write(fd, request, length + 1) > 0;
}

static bool is_the_kernels(int root, const char *path)
{
    GUARD(close) int fd = openat(root, path, O_PATH | O_CLOEXEC);
    struct statfs system;
    return fd >= 0 && !fstatfs(fd, &system) &&
           (system.f_type == PROC_SUPER_MAGIC || system.f_type == CGROUP2_SUPER_MAGIC);
}

static int open_trigger(struct probe *probe, const struct pressure_file *file, int64_t stall)
{
    if (!is_the_kernels(probe->root, file->path))
        return -1;
    int fd = openat(probe->root, file->path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0 && ask(fd, file->resource, stall, SECOND))
        return fd;
    if (fd >= 0 && ask(fd, file->resource, stall, 2 * SECOND)) {
        probe_say_once(probe, "pressure triggers use 2 s windows, since 1 s needs CAP_SYS_RESOURCE");
        return fd;
    }
    probe_say_once(probe, "no pressure triggers for %s (%s); a stall there shows in the next regular sample",
                   strncmp(file->path, "proc", strlen("proc")) ? "some cgroups" : "the system",
                   strerror(errno));
    close_guard(&fd);
    return -1;
}

static bool is_followed(const struct triggers *triggers, const char *path)
{
    FOR_EACH (trigger, &triggers->all)
        if (!strcmp(trigger->path, path))
            return true;
    return false;
}

static bool is_sampled(const struct probe *probe, const char *path)
{
    FOR_EACH (file, &probe->pressure)
        if (!strcmp(file->path, path))
            return true;
    return false;
}

void triggers_follow(struct triggers *triggers, struct probe *probe)
{
    /* Only a live trigger tells when its cgroup goes. */
    for (size_t i = triggers->all.count; i-- > 0;)
        if (triggers->all.items[i].fd < 0 && !is_sampled(probe, triggers->all.items[i].path))
            drop(triggers, i);
    FOR_EACH (file, &probe->pressure) {
        if (is_followed(triggers, file->path))
            continue;
        if (triggers->all.count == MOST_TRIGGERS) {
            probe_say_once(probe, "only the first %d pressure files have triggers", MOST_TRIGGERS);
            return;
        }
        *vector_add(&triggers->all) =
            (struct trigger){must_copy(file->path), open_trigger(probe, file, triggers->stall)};
    }
}

static bool can_afford_report(struct triggers *triggers, int64_t now)
{
    triggers->credit = MIN(MOST_CREDIT, triggers->credit + now - triggers->credited_at);
    triggers->credited_at = now;
    if (triggers->credit < REPORT_COST)
        return false;
    triggers->credit -= REPORT_COST;
    return true;
}

bool triggers_wait(struct triggers *triggers, int64_t timeout, const sigset_t *mask)
{
    struct pollfd fds[MOST_TRIGGERS] = {0};
    for (size_t i = 0; i < triggers->all.count; i++)
        fds[i] = (struct pollfd){triggers->all.items[i].fd, POLLPRI};
    struct timespec wait = time_to_timespec(timeout);
    if (ppoll(fds, triggers->all.count, &wait, mask) <= 0)
        return false;
    int64_t now = time_monotonic();
    bool begun = false;
    for (size_t i = triggers->all.count; i-- > 0;) {
        struct trigger *trigger = &triggers->all.items[i];
        if (fds[i].revents & (POLLERR | POLLNVAL | POLLHUP)) { /* its cgroup is gone */
            drop(triggers, i);
        } else if (fds[i].revents) {
            begun |= !trigger->fired_at || now - trigger->fired_at > STALL_GAP;
            trigger->fired_at = now;
        }
    }
    return begun && can_afford_report(triggers, now);
}
