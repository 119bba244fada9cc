#include "ingest/supervise/trace/portrait.h"

#include "analyzer/core/core.h"
#include "analyzer/core/write.h"
#include "ingest/supervise/trace/layout.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#if defined(__x86_64__)
#define NATIVE_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define NATIVE_MACHINE EM_AARCH64
#else
#define NATIVE_MACHINE EM_NONE
#endif

enum { MOST_ROUNDS = 256, CHUNK_PAGES = 256 };

struct portrait {
    const struct sitter *sitter;
    int memory;
    struct layout layout;
    struct buffer notes, head; /* the head is all that comes before the memory, in whole pages */
    uint64_t size, page;
};

static size_t register_set_read(pid_t tid, uintptr_t type, void *out, size_t size)
{
    struct iovec room = {out, size};
    return ptrace(PTRACE_GETREGSET, tid, type, &room) ? 0 : room.iov_len;
}

bool registers_read(pid_t tid, elf_gregset_t registers)
{
    return register_set_read(tid, NT_PRSTATUS, registers, sizeof(elf_gregset_t)) == sizeof(elf_gregset_t);
}

bool thread_state_read(const struct task_status *task, struct thread_state *state)
{
    pid_t tid = task->tid;
    *state = (struct thread_state){tid, task->inner_tid};
    if (!registers_read(tid, state->registers))
        return false;
    state->floats_size = register_set_read(tid, NT_FPREGSET, &state->floats, sizeof state->floats);
    state->tls_size = register_set_read(tid, NT_ARM_TLS, state->tls, sizeof state->tls);
    state->masks_size =
        register_set_read(tid, NT_ARM_PAC_MASK, state->pointer_masks, sizeof state->pointer_masks);
    return true;
}

/* A crash's id is a hash of the status note. The time on the CPU tells two runs apart where neither the
 * addresses nor the pids differ, as in a fresh container without ASLR. */
static struct timeval time_on_cpu(pid_t tid)
{
    GUARD(buffer_release) struct buffer text = {.limit = KIB};
    int64_t nanoseconds =
        task_file_read(tid, "schedstat", &text, NULL) ? strtoll(buffer_text(&text), NULL, 10) : 0;
    return (struct timeval){nanoseconds / 1000000000, nanoseconds / 1000 % 1000000};
}

static void note_status(struct portrait *portrait, const struct thread_state *thread)
{
    struct elf_prstatus status;
    memset(&status, 0, sizeof status);
    status.pr_info.si_signo = status.pr_cursig = (short)portrait->sitter->signal;
    status.pr_pid = thread->inner_tid;
    status.pr_utime = time_on_cpu(thread->tid);
    status.pr_fpvalid = thread->floats_size > 0;
    memcpy(status.pr_reg, thread->registers, sizeof status.pr_reg);
    note_append(&portrait->notes, "CORE", NT_PRSTATUS, &status, sizeof status);
}

static void note_other_registers(struct portrait *portrait, const struct thread_state *thread)
{
    if (thread->floats_size)
        note_append(&portrait->notes, "CORE", NT_FPREGSET, &thread->floats, thread->floats_size);
    if (thread->tls_size)
        note_append(&portrait->notes, "LINUX", NT_ARM_TLS, thread->tls, thread->tls_size);
    if (thread->masks_size)
        note_append(&portrait->notes, "LINUX", NT_ARM_PAC_MASK, thread->pointer_masks, thread->masks_size);
}

static void note_files(struct portrait *portrait)
{
    GUARD(buffer_release) struct buffer table = {.limit = MOST_NOTE_BYTES};
    uint64_t count = 0;
    FOR_EACH (area, &portrait->layout.areas)
        count += area->path != NULL;
    buffer_append(&table, (uint64_t[]){count, portrait->page}, 16);
    FOR_EACH (area, &portrait->layout.areas)
        if (area->path)
            buffer_append(&table, (uint64_t[]){area->start, area->end, area->file_offset / portrait->page},
                          24);
    FOR_EACH (area, &portrait->layout.areas)
        if (area->path)
            buffer_append(&table, area->path, strlen(area->path) + 1);
    note_append(&portrait->notes, "CORE", NT_FILE, table.data, table.size);
}

static void note_process(struct portrait *portrait, const struct buffer *auxv)
{
    const struct sitter *sitter = portrait->sitter;
    struct elf_prpsinfo process;
    memset(&process, 0, sizeof process);
    process.pr_pid = sitter->task->inner_pid;
    snprintf(process.pr_fname, sizeof process.pr_fname, "%.15s", sitter->task->name);
    snprintf(process.pr_psargs, sizeof process.pr_psargs, "%s", sitter->command_line);
    note_append(&portrait->notes, "CORE", NT_PRPSINFO, &process, sizeof process);
    if (sitter->info)
        note_append(&portrait->notes, "CORE", NT_SIGINFO, sitter->info, sizeof *sitter->info);
    note_append(&portrait->notes, "CORE", NT_AUXV, buffer_text(auxv), auxv->size);
    note_files(portrait);
}

/* In the kernel's order: the process's notes come inside those of the thread that took the signal. */
static bool make_notes(struct portrait *portrait, struct error *error)
{
    const struct sitter *sitter = portrait->sitter;
    GUARD(buffer_release) struct buffer auxv = {.limit = 64 * KIB};
    if (!task_file_read(sitter->task->tid, "auxv", &auxv, error))
        return false;
    for (int pass = 0; pass < 2; pass++) {
        FOR_EACH (thread, sitter->threads) {
            if ((thread->tid == sitter->task->tid) == pass)
                continue;
            note_status(portrait, thread);
            if (!pass)
                note_process(portrait, &auxv);
            note_other_registers(portrait, thread);
        }
    }
    return !portrait->notes.overflowed || failure(error, "it has too many threads or mappings");
}

static void make_head(struct portrait *portrait)
{
    struct buffer *head = &portrait->head;
    size_t count = portrait->layout.areas.count + 1;
    bool extended = count >= PN_XNUM;
    uint64_t notes_at = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Phdr);
    uint64_t section_at = notes_at + portrait->notes.size;
    Elf64_Ehdr header = core_file_header(NATIVE_MACHINE, count, section_at);
    uint64_t memory_at = (section_at + sizeof(Elf64_Shdr) + portrait->page - 1) & -portrait->page;
    buffer_append(head, &header, sizeof header);
    buffer_append(head, &(Elf64_Phdr){PT_NOTE, 0, notes_at, .p_filesz = portrait->notes.size, .p_align = 4},
                  sizeof(Elf64_Phdr));
    portrait->size = memory_at;
    FOR_EACH (area, &portrait->layout.areas) {
        area->core_offset = portrait->size;
        buffer_append(head,
                      &(Elf64_Phdr){PT_LOAD, area->flags, area->core_offset, area->start, 0, area->saved,
                                    area->end - area->start, portrait->page},
                      sizeof(Elf64_Phdr));
        portrait->size += area->saved;
    }
    buffer_append(head, portrait->notes.data, portrait->notes.size);
    if (extended)
        buffer_append(head, &(Elf64_Shdr){.sh_size = 1, .sh_info = (Elf64_Word)count}, sizeof(Elf64_Shdr));
    size_t padding = memory_at - head->size;
    memset(buffer_extend(head, padding), 0, padding);
}

/* A page that cannot be read is zeros, as in the kernel's cores. */
static void read_memory(const struct portrait *portrait, uint64_t address, void *out, size_t size)
{
    memset(out, 0, size);
    fd_read_at(portrait->memory, out, size, address);
}

static bool fetch(const struct portrait *portrait, struct image *image, struct range range)
{
    uint8_t page[IMAGE_PAGE];
    for (uint64_t at = range.offset; at < range.offset + range.size; at += sizeof page) {
        /* Of the areas at one offset, only the last has contents. */
        const struct area *area = vector_floor(&portrait->layout.areas, at);
        if (!area)
            return false;
        read_memory(portrait, area->start + (at - area->core_offset), page, sizeof page);
        if (!image_add(image, at, page, sizeof page))
            return false;
    }
    return true;
}

static bool cut_specimen(const struct portrait *portrait, struct buffer *specimen)
{
    GUARD(image_free) struct image *image = image_sparse(portrait->size);
    GUARD(vector_release) range_list wanted = {0};
    bool fetched = image_add(image, 0, portrait->head.data, portrait->head.size);
    for (int round = 0; fetched && round < MOST_ROUNDS; round++) {
        struct error ignored;
        buffer_truncate(specimen, 0);
        enum outcome outcome = analyzer_specimen(image, specimen, &ignored);
        if (outcome != OUTCOME_NEEDS_BYTES)
            return outcome == OUTCOME_DONE;
        image_take_wanted(image, &wanted);
        FOR_EACH (range, &wanted)
            fetched = fetched && fetch(portrait, image, *range);
    }
    return false;
}

/* Pages of zeros become holes. Those that were never touched are not even read: a runtime may have reserved
 * hundreds of gigabytes. */
static bool write_area(const struct portrait *portrait, const struct area *area, int page_map, int out)
{
    static const uint64_t PRESENT_OR_SWAPPED = (uint64_t)3 << 62;
    uint64_t page = portrait->page, entries[CHUNK_PAGES];
    GUARD(free) char *bytes = must_allocate(page, 1);
    for (uint64_t i = 0; i < area->saved / page; i++) {
        uint64_t address = area->start + i * page;
        if (i % CHUNK_PAGES == 0) {
            memset(entries, 0xff, sizeof entries);
            if (!area->path && area->flags != (PF_R | PF_X))
                fd_read_at(page_map, entries, sizeof entries, address / page * sizeof *entries);
        }
        if (!(entries[i % CHUNK_PAGES] & PRESENT_OR_SWAPPED))
            continue;
        read_memory(portrait, address, bytes, page);
        if ((bytes[0] || memcmp(bytes, bytes + 1, page - 1)) &&
            (lseek(out, (off_t)(area->core_offset + i * page), SEEK_SET) < 0 ||
             !fd_write_all(out, bytes, page)))
            return false;
    }
    return true;
}

static bool write_whole(const struct portrait *portrait, int out)
{
    GUARD(close) int page_map = task_file_open(portrait->sitter->task->tid, "pagemap");
    if (!fd_write_all(out, portrait->head.data, portrait->head.size))
        return false;
    FOR_EACH (area, &portrait->layout.areas)
        if (!write_area(portrait, area, page_map, out))
            return false;
    return !ftruncate(out, (off_t)portrait->size);
}

static bool paint(struct portrait *portrait, bool full, int out, struct error *error)
{
    GUARD(buffer_release) struct buffer specimen = {.limit = SPECIMEN_MOST_BYTES};
    if (!layout_read(portrait->sitter->task->tid, portrait->memory, &portrait->layout, error) ||
        !make_notes(portrait, error))
        return false;
    make_head(portrait);
    bool written = !full && cut_specimen(portrait, &specimen)
                       ? fd_write_all(out, specimen.data, specimen.size)
                       : write_whole(portrait, out);
    return written || failure_errno(error, "cannot write its core");
}

bool portrait_write(const struct sitter *sitter, bool full, int out, struct error *error)
{
    GUARD(close) int memory = task_file_open(sitter->task->tid, "mem");
    if (memory < 0)
        return errno == EACCES ? failure(error, "it was not dumpable")
                               : failure_errno(error, "cannot read its memory");
    struct portrait portrait = {sitter, memory, .notes.limit = MOST_NOTE_BYTES, .head.limit = SIZE_MAX / 2,
                                .page = (uint64_t)getpagesize()};
    bool written = paint(&portrait, full, out, error);
    layout_release(&portrait.layout);
    buffer_release(&portrait.notes);
    buffer_release(&portrait.head);
    return written;
}
