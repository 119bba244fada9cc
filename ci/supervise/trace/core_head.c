#include "ci/supervise/trace/core_head.h"

#include "analyzer/core/core.h"
#include "analyzer/core/write.h"

#include <unistd.h>

#if defined(__x86_64__)
#define NATIVE_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define NATIVE_MACHINE EM_AARCH64
#else
#define NATIVE_MACHINE EM_NONE
#endif

/* A crash's id is a hash of the status note. The time on the CPU tells two runs apart where neither the
 * addresses nor the pids differ, as in a fresh container without ASLR. */
static struct timeval time_on_cpu(pid_t tid)
{
    GUARD(buffer_release) struct buffer text = {.limit = KIB};
    int64_t nanoseconds =
        task_file_read(tid, "schedstat", &text, NULL) ? strtoll(buffer_text(&text), NULL, 10) : 0;
    return (struct timeval){nanoseconds / 1000000000, nanoseconds / 1000 % 1000000};
}

static void note_status(struct buffer *notes, const struct thread_state *thread, int signal)
{
    struct elf_prstatus status;
    memset(&status, 0, sizeof status);
    status.pr_info.si_signo = status.pr_cursig = (short)signal;
    status.pr_pid = thread->inner_tid;
    status.pr_utime = time_on_cpu(thread->tid);
    status.pr_fpvalid = thread->floats_size > 0;
    memcpy(status.pr_reg, thread->registers, sizeof status.pr_reg);
    note_append(notes, "CORE", NT_PRSTATUS, &status, sizeof status);
}

static void note_other_registers(struct buffer *notes, const struct thread_state *thread)
{
    if (thread->floats_size)
        note_append(notes, "CORE", NT_FPREGSET, &thread->floats, thread->floats_size);
    if (thread->tls_size)
        note_append(notes, "LINUX", NT_ARM_TLS, thread->tls, thread->tls_size);
    if (thread->masks_size)
        note_append(notes, "LINUX", NT_ARM_PAC_MASK, thread->pointer_masks, thread->masks_size);
}

/* A thread that was never named has the name of its program, which says nothing. */
static void note_name(struct buffer *notes, const struct thread_state *thread, const char *program)
{
    if (strncmp(thread->name, program, sizeof thread->name - 1))
        note_append(notes, SPECIMEN_NOTE_OWNER, THREAD_NAME_NOTE_TYPE, thread->name,
                    strlen(thread->name) + 1);
}

static void note_files(struct buffer *notes, const struct layout *layout)
{
    GUARD(buffer_release) struct buffer table = {.limit = MOST_NOTE_BYTES};
    uint64_t count = 0, page = (uint64_t)getpagesize();
    FOR_EACH (area, &layout->areas)
        count += area->path != NULL;
    buffer_append(&table, (uint64_t[]){count, page}, 16);
    FOR_EACH (area, &layout->areas)
        if (area->path)
            buffer_append(&table, (uint64_t[]){area->start, area->end, area->file_offset / page}, 24);
    FOR_EACH (area, &layout->areas)
        if (area->path)
            buffer_append(&table, area->path, strlen(area->path) + 1);
    note_append(notes, "CORE", NT_FILE, table.data, table.size);
}

static void note_process(struct buffer *notes, const struct stopped_process *process)
{
    struct elf_prpsinfo info;
    memset(&info, 0, sizeof info);
    info.pr_pid = process->task->inner_pid;
    snprintf(info.pr_fname, sizeof info.pr_fname, "%.15s", process->task->name);
    snprintf(info.pr_psargs, sizeof info.pr_psargs, "%s", process->command_line);
    note_append(notes, "CORE", NT_PRPSINFO, &info, sizeof info);
    if (process->info)
        note_append(notes, "CORE", NT_SIGINFO, process->info, sizeof *process->info);
}

/* In the kernel's order: the process's notes come inside those of the thread that took the signal. */
static bool make_notes(struct buffer *notes, const struct stopped_process *process,
                       const struct layout *layout, struct error *error)
{
    GUARD(buffer_release) struct buffer auxv = {.limit = 64 * KIB};
    if (!task_file_read(process->task->tid, "auxv", &auxv, error))
        return false;
    FOR_EACH (thread, process->threads) {
        if (thread->tid != process->task->tid)
            continue;
        note_status(notes, thread, process->signal);
        note_process(notes, process);
        note_append(notes, "CORE", NT_AUXV, buffer_text(&auxv), auxv.size);
        note_files(notes, layout);
        note_other_registers(notes, thread);
        note_name(notes, thread, process->program);
    }
    FOR_EACH (thread, process->threads) {
        if (thread->tid == process->task->tid)
            continue;
        note_status(notes, thread, process->signal);
        note_other_registers(notes, thread);
        note_name(notes, thread, process->program);
    }
    return !notes->overflowed || failure(error, "it has too many threads or mappings");
}

static void lay_out(struct buffer *head, const struct buffer *notes, struct layout *layout)
{
    uint64_t page = (uint64_t)getpagesize();
    size_t count = layout->areas.count + 1;
    bool extended = count >= PN_XNUM;
    uint64_t notes_at = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Phdr);
    uint64_t section_at = notes_at + notes->size;
    Elf64_Ehdr header = core_file_header(NATIVE_MACHINE, count, section_at);
    uint64_t memory_at = (section_at + sizeof(Elf64_Shdr) + page - 1) & -page;
    buffer_append(head, &header, sizeof header);
    buffer_append(head, &(Elf64_Phdr){PT_NOTE, 0, notes_at, .p_filesz = notes->size, .p_align = 4},
                  sizeof(Elf64_Phdr));
    uint64_t offset = memory_at;
    FOR_EACH (area, &layout->areas) {
        area->core_offset = offset;
        buffer_append(head,
                      &(Elf64_Phdr){PT_LOAD, area->flags, area->core_offset, area->start, 0, area->saved,
                                    area->end - area->start, page},
                      sizeof(Elf64_Phdr));
        offset += area->saved;
    }
    buffer_append(head, notes->data, notes->size);
    if (extended)
        buffer_append(head, &(Elf64_Shdr){.sh_size = 1, .sh_info = (Elf64_Word)count}, sizeof(Elf64_Shdr));
    size_t padding = memory_at - head->size;
    memset(buffer_extend(head, padding), 0, padding);
}

bool core_head_make(const struct stopped_process *process, struct layout *layout, struct buffer *head,
                    struct error *error)
{
    GUARD(buffer_release) struct buffer notes = {.limit = MOST_NOTE_BYTES};
    if (!make_notes(&notes, process, layout, error))
        return false;
    head->limit = SIZE_MAX / 2; /* the layout and the notes have limits of their own */
    lay_out(head, &notes, layout);
    return true;
}
