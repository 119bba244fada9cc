#include "analyzer/runtimes/rust/payload.h"

#define EXCEPTION_CLASS 0x54535552005a4f4dULL     /* "MOZ\0RUST" in memory */
#define OLD_EXCEPTION_CLASS 0x4d4f5a0052555354ULL /* the same as a big-endian number */
#define HEAP_REACH (32 * MIB)
enum { MOST_EXCEPTIONS = 64, MOST_PIECES = 4096 };

struct rust_vtable {
    uint64_t drop, size, alignment, type_id;
};

struct exception_search {
    struct runtime_reader reader;
    struct region stack;
    uint64_t catcher; /* of the best so far, whose text is in `text`; 0 before the first */
    char *text;
    size_t tried;
};

bool rust_is_constant(struct process *process, uint64_t address)
{
    return address % 8 == 0 && module_at(process, address) && !memory_allows(process, address, PF_W);
}

uint64_t rust_payload_size(struct runtime_reader reader, uint64_t vtable)
{
    struct rust_vtable table;
    if (!rust_is_constant(reader.process, vtable) ||
        !memory_read(reader.process, vtable, &table, sizeof table) ||
        (table.size != STR_SIZE && table.size != STRING_SIZE) || table.alignment != 8 ||
        !memory_is_code(reader.process, table.type_id))
        return 0;
    reader_bytes(reader, vtable, &table, sizeof table);
    return table.size;
}

/* A String ends with its length. The order of its capacity and its address has changed three times. */
bool rust_read_payload(struct runtime_reader reader, uint64_t address, uint64_t size,
                       char out[RUNTIME_TEXT_SIZE])
{
    uint64_t words[STRING_SIZE / 8];
    if (!reader_bytes(reader, address, words, size))
        return false;
    if (size == STR_SIZE)
        return reader_text(reader, words[0], words[1], out);
    return MIN(words[0], words[1]) >= words[2] && reader_text(reader, MAX(words[0], words[1]), words[2], out);
}

/* An exception in flight names the frame that is to catch it, which tells whose it is, and an earlier one is
 * caught further out. Freeing one erases its class. The boxed payload follows a header whose size differs
 * between releases. */
static void try_exception(struct exception_search *search, uint64_t address)
{
    enum { CATCHER = 3, WORDS = 12 };
    struct runtime_reader reader = search->reader;
    uint64_t words[WORDS];
    char text[RUNTIME_TEXT_SIZE];
    if (search->tried++ >= MOST_EXCEPTIONS || !memory_read(reader.process, address, words, sizeof words) ||
        !region_has(search->stack, words[CATCHER]) || words[CATCHER] <= search->catcher)
        return;
    for (size_t i = CATCHER + 1; i + 1 < WORDS; i++) {
        uint64_t size =
            may_be_structure(reader.process, words[i]) ? rust_payload_size(reader, words[i + 1]) : 0;
        if (!size)
            continue;
        reader_bytes(reader, address, words, sizeof words);
        if (rust_read_payload(reader, words[i], size, text)) {
            search->catcher = words[CATCHER];
            memcpy(search->text, text, sizeof text);
        }
        return;
    }
}

/* Piece by piece, since a specimen has little of it. */
static void search_heap(struct exception_search *search, struct region heap)
{
    struct process *process = search->reader.process;
    const struct core *core = &process->core;
    const struct segment *piece = core_segment(core, heap.start),
                         *last = core->segments.items + core->segments.count;
    uint64_t words[PAGE / 8];
    core_expect(core, heap.start, heap.end - heap.start);
    for (size_t pieces = 0; piece && piece < last && piece->start < heap.end && pieces < MOST_PIECES;
         piece++, pieces++) {
        uint64_t end = MIN(heap.end, piece->start + piece->saved);
        for (uint64_t at = MAX(heap.start, piece->start); at < end && !image_incomplete(core->image);
             at += PAGE) {
            size_t count = memory_read_some(process, at, words, MIN(sizeof words, end - at)) / 8;
            for (size_t i = 0; i < count; i++)
                if (words[i] == EXCEPTION_CLASS || words[i] == OLD_EXCEPTION_CLASS)
                    try_exception(search, at + 8 * i);
        }
    }
}

/* Nothing points to the exception by then, but the allocator's thread-local variables point into the thread's
 * heap. */
bool rust_find_first_panic(struct runtime_reader reader, const struct thread *thread, uint64_t sp,
                           char out[RUNTIME_TEXT_SIZE])
{
    enum { TLS_WORDS = 128, MOST_HEAPS = 4 };
    struct process *process = reader.process;
    struct exception_search search = {reader, {sp, memory_stack(process, sp).end}, .text = out};
    struct region heap = {0};
    uint64_t words[TLS_WORDS];
    uint64_t start = thread->thread_pointer - (process->arch->tls_above ? 0 : sizeof words);
    size_t count = memory_read_some(process, start, words, sizeof words) / 8;
    for (size_t i = 0, heaps = 0; i < count && heaps < MOST_HEAPS && !search.catcher; i++) {
        if (!may_be_structure(process, words[i]) || module_at(process, words[i]) ||
            region_has(memory_region(process, sp), words[i]) || region_has(heap, words[i]))
            continue;
        heap = memory_region(process, words[i]);
        search_heap(&search, (struct region){heap.start, MIN(heap.end, heap.start + HEAP_REACH)});
        heaps++;
    }
    return search.catcher;
}
