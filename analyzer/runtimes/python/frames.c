#include "analyzer/runtimes/python/frames.h"

#include "analyzer/runtimes/python/lines.h"
#include "analyzer/runtimes/python/strings.h"
#include "base/map.h"
#include "base/text.h"

#define MOST_TABLE_BYTES (1 * MIB)
#define MOST_TABLE_BYTES_IN_ALL (16 * MIB)
#define STACK_REACH (64 * KIB)
enum { UNIT = 2, OWNED_BY_C = 3, REFERENCE_TAGS = 3, MOST_EXPECTED_OBJECTS = 1024 };

struct stack_reading {
    const struct python_layout *layout;
    struct runtime_reader reader;
    struct python_stack *stack;
    struct map places; /* by instruction */
    uint64_t table_bytes;
    uint64_t c_frame;
    size_t anchored; /* the frames before this one have their `c_stack` */
};

static int find_line(struct stack_reading *reading, uint64_t code, int64_t offset)
{
    const struct python_layout *layout = reading->layout;
    struct runtime_reader reader = reading->reader;
    int first_line = (int)reader_integer(reader, code + layout->code.first_line, sizeof first_line);
    uint64_t table = reader_pointer(reader, code + layout->code.lines), size;
    if (offset < 0) /* The frame has not begun. */
        return MAX(first_line, 0);
    if (!reader_bytes(reader, table + layout->bytes.length, &size, sizeof size) || size > MOST_TABLE_BYTES ||
        (reading->table_bytes += size) > MOST_TABLE_BYTES_IN_ALL)
        return 0;
    GUARD(free) uint8_t *bytes = must_allocate(size + 1, 1);
    if (!reader_bytes(reader, table + layout->bytes.data, bytes, size))
        return 0;
    struct cursor cursor = cursor_over(bytes, size);
    return python_line(layout->minor, &cursor, first_line, (uint64_t)offset);
}

/* Of the frame's current instruction, in bytes. */
static int64_t instruction_offset(struct stack_reading *reading, uint64_t frame, uint64_t code)
{
    const struct python_layout *layout = reading->layout;
    struct runtime_reader reader = reading->reader;
    if (layout->minor <= 10) {
        int64_t last = (int32_t)reader_integer(reader, frame + layout->frame.instruction, sizeof(int32_t));
        return layout->minor == 10 ? last * UNIT : last;
    }
    uint64_t start = code + layout->code.instructions;
    if (layout->code.copies) {
        uint64_t index = reader_integer(reader, frame + layout->frame.copy_index, sizeof(int32_t));
        start = reader_pointer(reader, reader_pointer(reader, code + layout->code.copies) + 8 * (index + 1));
    }
    return (int64_t)(reader_pointer(reader, frame + layout->frame.instruction) - start);
}

static struct interpreted_frame *read_place(struct stack_reading *reading, uint64_t code, int64_t offset)
{
    const struct python_layout *layout = reading->layout;
    struct runtime_reader reader = reading->reader;
    struct interpreted_frame *place = arena_allocate(&reader.process->arena, 1, sizeof *place);
    *place = (struct interpreted_frame){
        .kind = FRAME_PYTHON,
        .function = python_text(reader, layout, reader_pointer(reader, code + layout->code.name)),
        .file = python_text(reader, layout, reader_pointer(reader, code + layout->code.file)),
        .line = find_line(reading, code, offset),
    };
    return place;
}

/* False if the frame has no code that can be read. */
static bool add_frame(struct stack_reading *reading, uint64_t frame)
{
    uint64_t code = reader_pointer(reading->reader, frame + reading->layout->frame.code);
    code &= ~(uint64_t)REFERENCE_TAGS;
    int64_t offset = instruction_offset(reading, frame, code);
    uint64_t key[] = {code, (uint64_t)offset};
    struct map_entry *entry = map_add(&reading->places, key, sizeof key);
    if (!entry->value)
        entry->value = read_place(reading, code, offset);
    const struct interpreted_frame *place = entry->value;
    /* The interpreter puts a frame of its own, which has no source, under a constructor. */
    bool is_shim = text_equal(place->file, "__init__") && !place->line;
    if (place->function && !is_shim)
        *vector_add(&reading->stack->frames) = (struct python_frame){place, code + ((uint64_t)offset << 48)};
    return place->function;
}

static void anchor(struct stack_reading *reading, uint64_t c_stack)
{
    for (; reading->anchored < reading->stack->frames.count; reading->anchored++)
        reading->stack->frames.items[reading->anchored].c_stack = c_stack;
}

/* One call of the interpreter runs one frame up to 3.10, and later all that Python's code calls directly.
 * From 3.12 it begins with a frame of its own on the C stack. */
static bool read_frame(struct stack_reading *reading, uint64_t frame)
{
    const struct python_layout *layout = reading->layout;
    struct runtime_reader reader = reading->reader;
    if (layout->frame.owner && reader_integer(reader, frame + layout->frame.owner, 1) >= OWNED_BY_C) {
        anchor(reading, frame);
        return true;
    }
    bool is_readable = add_frame(reading, frame);
    if (layout->minor == 10 ||
        (layout->frame.is_entry && reader_integer(reader, frame + layout->frame.is_entry, 1))) {
        anchor(reading, reading->c_frame);
        reading->c_frame = reader_pointer(reader, reading->c_frame + layout->c_frame.previous);
    }
    return is_readable;
}

/* Up to 3.10 the frames are a list that winds through the heap, so that each would cost a remote core a round
 * trip. But each has a native frame too, which points to it. */
static void expect_frame_objects(struct process *process, uint64_t sp, uint64_t missing_frame)
{
    struct region stack = memory_stack(process, sp);
    GUARD(map_release) struct map pages = {0};
    for (uint64_t slot = sp & -(uint64_t)8, word; slot < MIN(stack.end, sp + STACK_REACH); slot += 8) {
        if (!memory_word(process, slot, &word) || word % 16 || !may_be_structure(process, word) ||
            region_has(stack, word) || module_at(process, word) || pages.count == MOST_EXPECTED_OBJECTS)
            continue;
        map_add(&pages, &(uint64_t){word / PAGE}, sizeof word);
        core_expect(&process->core, word, 128);
    }
    /* Those of a deep recursion were allocated one after another. */
    core_expect(&process->core, missing_frame - MIN(missing_frame, STACK_REACH), STACK_REACH);
}

static enum chain_end follow_frames(struct stack_reading *reading, uint64_t frame, uint64_t sp)
{
    struct process *process = reading->reader.process;
    GUARD(map_release) struct map seen = {0};
    for (uint64_t previous; frame; frame = previous) {
        if (reading->stack->frames.count == MOST_PYTHON_FRAMES || seen.count == 2 * MOST_PYTHON_FRAMES)
            return CHAIN_TOO_DEEP;
        size_t seen_before = seen.count;
        map_add(&seen, &frame, sizeof frame);
        if (seen.count == seen_before || !may_be_structure(process, frame))
            return CHAIN_BROKEN;
        if (!reader_bytes(reading->reader, frame + reading->layout->frame.previous, &previous,
                          sizeof previous)) {
            if (reading->layout->minor <= 10 && image_incomplete(process->core.image))
                expect_frame_objects(process, sp, frame);
            return CHAIN_NOT_IN_CORE;
        }
        /* While pages are on their way, going on asks for those of all frames in the same round. */
        if (!read_frame(reading, frame) && !image_incomplete(process->core.image))
            return CHAIN_BROKEN;
    }
    return CHAIN_ROOT;
}

void python_read_stack(const struct python_thread *thread, uint64_t sp, struct python_stack *stack)
{
    const struct python_layout *layout = &thread->layout;
    struct stack_reading reading = {layout, thread->reader, stack};
    if (layout->thread.c_frame)
        reading.c_frame = reader_pointer(thread->reader, thread->state + layout->thread.c_frame);
    uint64_t slot =
        layout->thread.frame ? thread->state + layout->thread.frame : reading.c_frame + layout->c_frame.frame;
    uint64_t frame;
    if (reader_bytes(thread->reader, slot, &frame, sizeof frame))
        stack->end = follow_frames(&reading, frame, sp);
    else
        stack->end = CHAIN_NOT_IN_CORE;
    map_release(&reading.places);
}
