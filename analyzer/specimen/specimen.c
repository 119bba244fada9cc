/* Writes a specimen: the core's segment table with most of the contents left out, and one thread's notes,
 * or of a hang those of all. */
#include "analyzer/core/write.h"
#include "analyzer/specimen/blank.h"
#include "analyzer/specimen/first_reads.h"
#include "analyzer/specimen/links.h"
#include "analyzer/specimen/selection.h"

/* Each gap costs a segment table entry, so a small one is cheaper to keep. */
enum { GRAIN = 16, CHEAP_GAP = 64 };

struct specimen_writer {
    struct process *process;
    const struct blanker *blanker;
    VECTOR(Elf64_Phdr) table; /* offsets count from the start of `contents` until the end */
    struct buffer contents;
    uint64_t links_root;
    bool keeps_threads;
};

/* The vector registers stay out: they are large, and hold whatever the process last copied. */
static bool is_kept(const struct note *note, bool of_kept_thread)
{
    uint32_t type = note->type;
    if (!strcmp(note->owner, SPECIMEN_NOTE_OWNER))
        return of_kept_thread && type == THREAD_NAME_NOTE_TYPE;
    if (!strcmp(note->owner, "LINUX"))
        return of_kept_thread && (type == NT_ARM_TLS || type == NT_ARM_PAC_MASK);
    return !strcmp(note->owner, "CORE") && (type == NT_PRPSINFO || type == NT_AUXV || type == NT_FILE ||
                                            (of_kept_thread && (type == NT_PRSTATUS || type == NT_SIGINFO)));
}

static void write_notes(struct specimen_writer *writer)
{
    enum { ARGUMENTS_AT = 56 };
    const struct core *core = &writer->process->core;
    struct buffer *out = &writer->contents;
    struct cursor notes = cursor_over(core->notes.data, core->notes.size);
    size_t threads_seen = 0;
    for (struct note note; note_next(&notes, 4, &note);) {
        threads_seen += note.type == NT_PRSTATUS && !strcmp(note.owner, "CORE");
        if (!is_kept(&note, threads_seen <= 1 || writer->keeps_threads))
            continue;
        note_append(out, note.owner, note.type, note.body.at, note.body.left);
        size_t padded = (note.body.left + 3) & ~(size_t)3;
        if (note.type == NT_PRPSINFO && padded > ARGUMENTS_AT && !out->overflowed)
            memset(out->data + out->size - padded + ARGUMENTS_AT, 0, padded - ARGUMENTS_AT);
    }
    struct specimen_note original = {core_file_size(core), core->notes_cut ? 0 : core->threads.count,
                                     core_is_truncated(core)};
    note_append(out, SPECIMEN_NOTE_OWNER, SPECIMEN_NOTE_TYPE,
                core->original.core_size ? &core->original : &original, sizeof original);
    *vector_add(&writer->table) = (Elf64_Phdr){PT_NOTE, .p_filesz = out->size, .p_align = 4};
}

static void add_piece(struct specimen_writer *writer, const struct segment *segment, uint64_t start,
                      uint64_t saved, uint64_t end)
{
    uint64_t offset = writer->contents.size;
    char *room = buffer_extend(&writer->contents, saved);
    if (room && saved && core_read(&writer->process->core, start, room, saved) == PRESENT)
        blanker_apply(writer->blanker, start, room, saved);
    if (room && writer->links_root && saved >= 8 && writer->links_root - start <= saved - 8)
        memcpy(room + (writer->links_root - start), &(uint64_t){MADE_LINKS_ADDRESS}, 8);
    *vector_add(&writer->table) =
        (Elf64_Phdr){PT_LOAD, segment->flags, offset, start, 0, saved, end - start, 1};
}

/* A segment becomes a run of pieces, each of which starts with what is kept and goes on with what is not. */
static void write_segment(struct specimen_writer *writer, const struct segment *segment,
                          const range_list *memory)
{
    uint64_t file_size = image_size(writer->process->core.image);
    uint64_t held = segment->start + MIN(segment->saved, file_size - MIN(segment->offset, file_size));
    uint64_t start = segment->start, saved = 0;
    const struct range *floor = vector_floor(memory, segment->start);
    for (size_t i = floor ? (size_t)(floor - memory->items) : 0;
         i < memory->count && memory->items[i].offset < held; i++) {
        uint64_t from = MAX(memory->items[i].offset, segment->start);
        uint64_t to = MIN(memory->items[i].offset + memory->items[i].size, held);
        if (from >= to)
            continue;
        if (from > start)
            add_piece(writer, segment, start, saved, from);
        start = from;
        saved = to - from;
    }
    add_piece(writer, segment, start, saved, segment->end);
}

static void write_links(struct specimen_writer *writer)
{
    uint64_t offset = writer->contents.size;
    links_make(writer->process, &writer->contents);
    uint64_t size = writer->contents.size - offset;
    *vector_add(&writer->table) = (Elf64_Phdr){PT_LOAD, PF_R, offset, MADE_LINKS_ADDRESS, 0, size, size, 1};
}

/* What a settled image lacks is left out, and so stays unknown. */
static void drop_unfetched(const struct core *core, range_list *memory)
{
    GUARD(vector_release) range_list wanted = *memory;
    *memory = (range_list){0};
    uint8_t bytes[PAGE];
    FOR_EACH (range, &wanted) {
        for (uint64_t done = 0, step; done < range->size; done += step) {
            step = MIN(range->size - done, PAGE - (range->offset + done) % PAGE);
            if (core_read(core, range->offset + done, bytes, step) != UNFETCHED)
                *vector_add(memory) = (struct range){range->offset + done, step};
        }
    }
    ranges_merge(memory, 0);
}

static void tidy(range_list *memory)
{
    FOR_EACH (range, memory) {
        uint64_t start = range->offset & -(uint64_t)GRAIN,
                 size = range->size ? range->size + range->offset % GRAIN + GRAIN - 1 : 0;
        *range = (struct range){start, MIN(size & -(uint64_t)GRAIN, ~start)};
    }
    ranges_merge(memory, CHEAP_GAP);
}

static void assemble(struct specimen_writer *writer, struct buffer *out)
{
    size_t count = writer->table.count;
    uint64_t contents_at = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Phdr);
    Elf64_Ehdr header =
        core_file_header(writer->process->arch->machine, count, contents_at + writer->contents.size);
    FOR_EACH (entry, &writer->table)
        entry->p_offset += contents_at;
    buffer_append(out, &header, sizeof header);
    buffer_append(out, writer->table.items, count * sizeof(Elf64_Phdr));
    buffer_append(out, writer->contents.data, writer->contents.size);
    if (header.e_shnum)
        buffer_append(out, &(Elf64_Shdr){.sh_size = 1, .sh_info = (Elf64_Word)count}, sizeof(Elf64_Shdr));
}

static enum outcome write_specimen(struct process *process, struct buffer *out, struct error *error)
{
    GUARD(vector_release) range_list memory = {0};
    GUARD(vector_release) range_list verbatim = {0};
    if (!memory_environment(process).start)
        return outcome_failed(
            error, "the core does not say where the environment is, so a specimen could not blank it");
    expect_first_reads(process);
    process_list_modules(process);
    bool keeps_threads = false;
    if (!image_incomplete(process->core.image))
        keeps_threads = select_specimen_memory(process, &memory, &verbatim);
    ranges_merge(&verbatim, 0);
    tidy(&memory);
    if (image_is_settled(process->core.image))
        drop_unfetched(&process->core, &memory);

    GUARD(blanker_release) struct blanker blanker = blanker_make(process, &verbatim);
    struct specimen_writer writer = {process, &blanker, .contents.limit = SPECIMEN_MOST_BYTES,
                                     .links_root = links_root(process), .keeps_threads = keeps_threads};
    write_notes(&writer);
    FOR_EACH (segment, &process->core.segments)
        write_segment(&writer, segment, &memory);
    if (writer.links_root)
        write_links(&writer);
    bool fits = !writer.contents.overflowed &&
                writer.contents.size + (writer.table.count + 4) * sizeof(Elf64_Phdr) <= SPECIMEN_MOST_BYTES;
    if (fits && !image_incomplete(process->core.image))
        assemble(&writer, out);
    vector_release(&writer.table);
    buffer_release(&writer.contents);
    if (fits && !out->overflowed)
        return OUTCOME_DONE;
    return outcome_failed(error, "the specimen would be larger than the limit of %d MiB",
                          (int)(SPECIMEN_MOST_BYTES / MIB));
}

enum outcome analyzer_specimen(struct image *image, struct buffer *specimen, struct error *error)
{
    GUARD(process_release) struct process process = {0};
    enum outcome outcome = process_open(&process, image, error);
    return outcome_after_reading(
        image, outcome == OUTCOME_DONE ? write_specimen(&process, specimen, error) : outcome, error);
}
