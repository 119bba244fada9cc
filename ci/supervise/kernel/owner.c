#include "ci/supervise/kernel/owner.h"

#include "analyzer/process/memory.h"
#include "base/text.h"
#include "base/time.h"
#include "ci/supervise/task.h"

#include <sys/procfs.h>
#include <unistd.h>

#define DUMP_PATIENCE (10 * MINUTE)
/* The kernel's own limit on the arguments and the environment together. */
#define MOST_ENVIRONMENT (6 * MIB)

static bool read_process_info(const struct core *core, struct elf_prpsinfo *info)
{
    struct cursor notes = cursor_over(core->notes.data, core->notes.size);
    for (struct note note; note_next(&notes, 4, &note);)
        if (note.type == NT_PRPSINFO && !strcmp(note.owner, "CORE"))
            return cursor_read(&note.body, info, sizeof *info);
    return false;
}

static enum ownership by_environment(const struct process *process, const char *mark)
{
    struct region strings = memory_environment(process);
    size_t size = MIN(strings.end - strings.start, MOST_ENVIRONMENT);
    GUARD(free) char *bytes = must_allocate(size + 1, 1);
    if (core_read(&process->core, strings.end - size, bytes, size) != PRESENT)
        return UNCLAIMED;
    if (memmem(bytes, size, mark, strlen(mark) + 1))
        return OWNED;
    return memmem(bytes, size, mark, strcspn(mark, "=") + 1) ? FOREIGN : UNCLAIMED;
}

static enum ownership examine(const struct process *process, const char *mark, struct deaths *deaths,
                              struct death *death)
{
    const struct core *core = &process->core;
    const struct mapping *program = core_mapping(core, core_auxv(core, AT_ENTRY));
    struct elf_prpsinfo info = {0};
    read_process_info(core, &info);
    *death = (struct death){
        core->pid,
        info.pr_ppid,
        core->signal.number,
        .self_sent = core->signal.has_code && core->signal.code <= 0 && core->signal.sender == core->pid,
        .program = arena_copy(&deaths->arena, program ? path_base_name(program->path) : core->command),
        .command_line = text_trim(arena_copy_span(&deaths->arena, info.pr_psargs, sizeof info.pr_psargs))};
    enum ownership ownership = by_environment(process, mark);
    /* A process may clear or overwrite its environment. */
    bool is_kin = info.pr_pgrp == getpgrp() || info.pr_ppid == getpid() ||
                  deaths_find(deaths, death->pid, death->signal);
    return ownership == UNCLAIMED && is_kin ? OWNED : ownership;
}

static enum ownership look(int fd, const char *mark, struct deaths *deaths, struct death *death,
                           bool *growing)
{
    struct stat status;
    struct task_status task;
    struct error ignored;
    *growing = false;
    if (fstat(fd, &status))
        return NO_CORE;
    GUARD(image_free) struct image *image = image_from_file(fd, (uint64_t)status.st_size);
    GUARD(process_release) struct process process = {0};
    enum outcome outcome = process_open(&process, image, &ignored);
    if (outcome != OUTCOME_DONE)
        return outcome == OUTCOME_NOT_A_CORE ? NO_CORE : UNREADABLE;
    enum ownership ownership = examine(&process, mark, deaths, death);
    death->time = time_from_timespec(status.st_mtim);
    *growing = core_is_truncated(&process.core) && task_status_read(death->pid, &task) && task.dumping;
    return ownership;
}

enum ownership core_ownership(int fd, const char *mark, struct deaths *deaths, struct death *death)
{
    for (int64_t deadline = time_monotonic() + DUMP_PATIENCE;; usleep(SECOND / 5)) {
        bool growing;
        enum ownership ownership = look(fd, mark, deaths, death, &growing);
        if (!growing || time_monotonic() > deadline)
            return ownership;
    }
}
