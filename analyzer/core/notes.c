/* The notes of a core: threads, signal, auxiliary vector and mapped files. */
#include "analyzer/core/core.h"
#include "base/text.h"

#include <signal.h>

bool note_next(struct cursor *notes, size_t alignment, struct note *note)
{
    struct cursor start = *notes;
    uint64_t name_size = cursor_integer(notes, 4), body_size = cursor_integer(notes, 4);
    note->type = (uint32_t)cursor_integer(notes, 4);
    const char *owner = cursor_take(notes, name_size);
    cursor_take(notes, -(start.left - notes->left) % alignment);
    note->body = cursor_slice(notes, body_size);
    if (notes->failed)
        return false;
    cursor_take(notes, MIN(-body_size % alignment, notes->left));
    note->owner = name_size && memchr(owner, 0, name_size) ? owner : "";
    note->whole = cursor_over(start.at, start.left - notes->left);
    return true;
}

static void read_status(struct core *core, struct cursor body)
{
    enum { SIGNAL_AT = 12, BLOCKED_AT = 24, TID_AT = 32, REGISTERS_AT = 112 };
    struct cursor status = body;
    struct thread thread = {0};
    cursor_take(&status, SIGNAL_AT);
    int signal = (int)cursor_integer(&status, 2);
    cursor_take(&status, BLOCKED_AT - SIGNAL_AT - 2);
    thread.blocked = cursor_integer(&status, 8);
    thread.tid = (int32_t)cursor_integer(&status, 4);
    cursor_take(&status, REGISTERS_AT - TID_AT - 4);
    core->arch->read_status(&status, &thread.registers, &thread.thread_pointer);
    if (status.failed || core->threads.count == MOST_THREADS)
        return;
    if (!core->threads.count) {
        core->first_status = body;
        if (!core->signal.number && signal < NSIG)
            core->signal.number = signal;
    }
    *vector_add(&core->threads) = thread;
}

static void read_process_info(struct core *core, struct cursor body)
{
    enum { PID_AT = 24, COMMAND_AT = 40 };
    cursor_take(&body, PID_AT);
    core->pid = (int32_t)cursor_integer(&body, 4);
    cursor_take(&body, COMMAND_AT - PID_AT - 4);
    cursor_read(&body, core->command, sizeof core->command - 1);
}

static void read_mappings(struct core *core, struct cursor body)
{
    uint64_t count = cursor_integer(&body, 8), page_size = cursor_integer(&body, 8);
    if (count > MOST_SEGMENTS || core->mappings.count)
        return;
    struct cursor table = cursor_slice(&body, count * 24);
    for (uint64_t i = 0; i < count; i++) {
        struct mapping mapping;
        mapping.start = cursor_integer(&table, 8);
        mapping.end = cursor_integer(&table, 8);
        mapping.offset = cursor_integer(&table, 8) * page_size;
        if (!(mapping.path = cursor_text(&body)))
            break;
        if (mapping.start < mapping.end)
            *vector_add(&core->mappings) = mapping;
    }
    vector_sort(&core->mappings, by_leading_key);
}

static void read_core_note(struct core *core, const struct note *note)
{
    if (note->type == NT_PRSTATUS) {
        read_status(core, note->body);
    } else if (note->type == NT_FPREGSET && core->threads.count) {
        core->threads.items[core->threads.count - 1].floats = note->body;
    } else if (note->type == NT_PRPSINFO) {
        read_process_info(core, note->body);
    } else if (note->type == NT_AUXV && !core->auxv.at) {
        core->auxv = note->body;
    } else if (note->type == NT_FILE) {
        read_mappings(core, note->body);
    } else if (note->type == NT_SIGINFO && core->threads.count <= 1) {
        struct signal_info info = signal_info_parse(note->body);
        if (info.number)
            core->signal = info;
    }
}

static void read_linux_note(struct core *core, const struct note *note)
{
    struct cursor body = note->body;
    if (note->type == NT_ARM_TLS && core->threads.count) {
        core->threads.items[core->threads.count - 1].thread_pointer = cursor_integer(&body, 8);
    } else if (note->type == NT_ARM_PAC_MASK && core->arch->signs_pointers) {
        cursor_take(&body, 8); /* the mask for data */
        core->code_mask = ~(cursor_integer(&body, 8) | core->arch->address_tag_mask);
    }
}

static void read_own_note(struct core *core, const struct note *note)
{
    struct cursor body = note->body;
    if (note->type == SPECIMEN_NOTE_TYPE)
        cursor_read(&body, &core->original, sizeof core->original);
    else if (note->type == THREAD_NAME_NOTE_TYPE && core->threads.count)
        core->threads.items[core->threads.count - 1].name = cursor_text(&body);
}

static const char *foreign_system(const char *owner)
{
    static const char *const SYSTEMS[] = {"FreeBSD", "NetBSD", "OpenBSD", "DragonFly", "QNX", "Haiku"};
    for (size_t i = 0; i < COUNT_OF(SYSTEMS); i++)
        if (text_starts_with(owner, SYSTEMS[i]))
            return SYSTEMS[i];
    return text_equal(owner, "VMCOREINFO") ? "Linux kernel" : NULL;
}

/* The type alone may be one damaged byte in a Linux core. A real note holds a name, such as "i86pc". */
static bool names_solaris_platform(struct note note)
{
    enum { SOLARIS_PLATFORM = 5, SHORTEST_NAME = 4 };
    const char *name = note.type == SOLARIS_PLATFORM ? cursor_text(&note.body) : NULL;
    return name && strspn(name, ASCII_LETTERS "0123456789") >= SHORTEST_NAME;
}

static bool parse_notes(struct core *core, struct error *error)
{
    struct cursor notes = cursor_over(core->notes.data, core->notes.size);
    for (struct note note; note_next(&notes, 4, &note);) {
        bool is_core = !strcmp(note.owner, "CORE");
        const char *system =
            is_core ? (names_solaris_platform(note) ? "Solaris" : NULL) : foreign_system(note.owner);
        if (system)
            return failure(error, "%s cores are not supported; epicore reads cores of Linux processes",
                           system);
        if (is_core)
            read_core_note(core, &note);
        else if (!strcmp(note.owner, "LINUX"))
            read_linux_note(core, &note);
        else if (!strcmp(note.owner, SPECIMEN_NOTE_OWNER))
            read_own_note(core, &note);
    }
    /* Without the auxiliary vector the crash would get another id than its whole copy has. */
    if (core->notes_cut && (!core->threads.count || !core->auxv.at))
        return failure(error, "the core is cut off before the end of its notes, so the registers are lost; "
                              "raise the core size limit");
    return core->threads.count || failure(error, "the core is damaged: no note holds a thread's registers");
}

/* Without the note that gives it, the mask covers every address that the process had mapped. */
static uint64_t infer_code_mask(const struct core *core)
{
    if (!core->arch->signs_pointers || !core->segments.count)
        return UINT64_MAX;
    return UINT64_MAX >>
           __builtin_clzll((core->segments.items[core->segments.count - 1].end - 1) | UINT32_MAX);
}

enum outcome core_read_notes(struct core *core, struct error *error)
{
    uint64_t file_size = image_size(core->image);
    bool unfetched = false;
    core->notes.limit = MOST_NOTE_BYTES;
    FOR_EACH (range, &core->note_ranges) {
        uint64_t size = range->offset < file_size ? MIN(range->size, file_size - range->offset) : 0;
        core->notes_cut |= size < range->size;
        void *room = buffer_extend(&core->notes, size);
        if (!room)
            return outcome_failed(error, "the core's notes are larger than the limit of %d MiB",
                                  (int)(MOST_NOTE_BYTES / MIB));
        unfetched |= size && image_read(core->image, range->offset, room, size) != PRESENT;
    }
    if (unfetched)
        return OUTCOME_NEEDS_BYTES;
    core->code_mask = infer_code_mask(core);
    if (!parse_notes(core, error))
        return OUTCOME_FAILED;
    /* A debugger stops a process to save it; that is no fatal signal. */
    if (core->signal.number == SIGSTOP)
        core->signal = (struct signal_info){0};
    if (!core->pid)
        core->pid = core->threads.items[0].tid;
    return OUTCOME_DONE;
}

uint64_t core_auxv(const struct core *core, uint64_t type)
{
    enum { MOST_ENTRIES = 128 };
    struct cursor auxv = core->auxv;
    for (int i = 0; i < MOST_ENTRIES && auxv.left; i++) {
        uint64_t key = cursor_integer(&auxv, 8), value = cursor_integer(&auxv, 8);
        if (key == type)
            return value;
    }
    return 0;
}
