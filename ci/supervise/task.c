#include "ci/supervise/task.h"

#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

struct task_path {
    char text[64];
};

static struct task_path path_of(pid_t tid, const char *name)
{
    struct task_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", (int)tid, name);
    return path;
}

bool task_file_read(pid_t tid, const char *name, struct buffer *contents, struct error *error)
{
    return file_read(path_of(tid, name).text, contents, error);
}

int task_file_open(pid_t tid, const char *name)
{
    return open(path_of(tid, name).text, O_RDONLY | O_CLOEXEC);
}

static void read_field(struct task_status *status, const char *key, const char *value)
{
    /* A list of ids ends with that of the innermost namespace. */
    const char *tab = strrchr(value, '\t');
    int number = (int)strtol(tab ?: value, NULL, 10);
    if (!strcmp(key, "Name"))
        snprintf(status->name, sizeof status->name, "%s", value);
    else if (!strcmp(key, "State"))
        status->state = *value;
    else if (!strcmp(key, "Tgid"))
        status->pid = status->inner_pid = number;
    else if (!strcmp(key, "PPid"))
        status->parent = number;
    else if (!strcmp(key, "TracerPid"))
        status->tracer = number;
    else if (!strcmp(key, "NStgid"))
        status->inner_pid = number;
    else if (!strcmp(key, "NSpid"))
        status->inner_tid = number;
    else if (!strcmp(key, "Threads"))
        status->threads = number;
    else if (!strcmp(key, "SigCgt"))
        status->caught = strtoull(value, NULL, 16);
    else if (!strcmp(key, "CoreDumping"))
        status->dumping = number;
}

bool task_status_read(pid_t tid, struct task_status *status)
{
    GUARD(buffer_release) struct buffer text = {.limit = MIB};
    if (!task_file_read(tid, "status", &text, NULL))
        return false;
    *status = (struct task_status){tid, .inner_tid = tid};
    for (char *rest = text.data, *value; (value = strsep(&rest, "\n"));) {
        const char *key = strsep(&value, ":");
        if (value)
            read_field(status, key, text_trim(value));
    }
    return status->pid > 0;
}

void task_command_line(pid_t tid, struct buffer *line)
{
    GUARD(close) int fd = task_file_open(tid, "cmdline");
    size_t room = line->limit - line->size;
    GUARD(free) char *bytes = must_allocate(room + 1, 1);
    ssize_t got = fd < 0 ? -1 : fd_read_at(fd, bytes, room, 0);
    for (ssize_t i = 0; i < got; i++)
        bytes[i] = bytes[i] ?: ' ';
    buffer_append_text(line, text_trim(bytes));
}

static task_list tasks_in(const char *path)
{
    task_list tasks = {0};
    GUARD(closedir) DIR *folder = opendir(path);
    int64_t id;
    for (const struct dirent *item; folder && (item = readdir(folder));)
        if (text_to_integer(item->d_name, &id))
            *vector_add(&tasks) = (pid_t)id;
    return tasks;
}

task_list task_threads(pid_t pid)
{
    return tasks_in(path_of(pid, "task").text);
}

task_list task_descendants(pid_t ancestor)
{
    GUARD(vector_release) task_list all = tasks_in("/proc");
    task_list descendants = {0};
    FOR_EACH (pid, &all)
        if (task_descends_from(*pid, ancestor))
            *vector_add(&descendants) = *pid;
    return descendants;
}

bool task_descends_from(pid_t tid, pid_t ancestor)
{
    enum { MOST_GENERATIONS = 4096 };
    struct task_status status;
    for (int i = 0; i < MOST_GENERATIONS && tid > 0 && task_status_read(tid, &status); i++)
        if ((tid = status.parent) == ancestor)
            return true;
    return false;
}

bool task_is_known_as(pid_t tid, pid_t viewer, pid_t inner_tid)
{
    struct task_status status;
    struct stat its, viewers;
    if (!task_status_read(tid, &status) || status.inner_tid != inner_tid)
        return false;
    /* A task that is not dumpable hides its namespace. */
    if (stat(path_of(tid, "ns/pid").text, &its) || stat(path_of(viewer, "ns/pid").text, &viewers))
        return tid == inner_tid;
    return its.st_ino == viewers.st_ino;
}
