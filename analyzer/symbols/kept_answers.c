#include "analyzer/symbols/kept_answers.h"

#include "base/buffer.h"

/* All of them are read for a build's first core, so past this it is quicker to find a new one again. */
#define MOST_KEPT_BYTES (512 * KIB)
static const char ENTRY[] = "answers";

struct answer_head {
    uint64_t address;
    uint32_t question, size;
};

static void put_optional_text(struct buffer *out, const char *text)
{
    buffer_append(out, &(uint8_t){text != NULL}, 1);
    if (text)
        buffer_append(out, text, strlen(text) + 1);
}

static const char *take_optional_text(struct cursor *in, struct arena *arena)
{
    return cursor_integer(in, 1) ? arena_copy(arena, cursor_text(in)) : NULL;
}

static void load_location(struct build *build, uint64_t address, struct cursor in)
{
    bool is_new, lacks_inlined_names = cursor_integer(&in, 1);
    bool is_shared = cursor_integer(&in, 1);
    size_t count = cursor_integer(&in, 1);
    struct source_place *places = arena_allocate(&build->arena, count + 1, sizeof *places);
    for (size_t i = 0; i < count; i++) {
        places[i].line = (int)cursor_integer(&in, sizeof(int));
        places[i].function = take_optional_text(&in, &build->arena);
        places[i].file = take_optional_text(&in, &build->arena);
    }
    if (in.failed || !count)
        return;
    struct location *location = build_answer(build, ASK_LOCATION, address, sizeof *location, &is_new);
    *location =
        (struct location){places, count, .lacks_inlined_names = lacks_inlined_names, .is_shared = is_shared};
}

static void load_answer(struct build *build, const struct answer_head *head, struct cursor in)
{
    bool is_new;
    if (head->question == ASK_LOCATION) {
        load_location(build, head->address, in);
        return;
    }
    void *answer = build_answer(build, head->question, head->address, in.left, &is_new);
    if (is_new)
        memcpy(answer, in.at, in.left);
}

void kept_answers_load(struct build *build)
{
    GUARD(disk_entry_close) struct disk_entry entry = {0};
    if (!disk_entry_open(&build->disk, ENTRY, &entry))
        return;
    for (struct cursor record; !(record = disk_entry_next(&entry)).failed;)
        for (struct answer_head head; cursor_read(&record, &head, sizeof head) && head.size <= record.left;)
            load_answer(build, &head, cursor_slice(&record, head.size));
}

/* What was found for want of a file is not kept, since the file may yet arrive. */
void kept_answers_add(struct build *build, enum build_question question, uint64_t address, const void *answer,
                      size_t size)
{
    struct buffer *unsaved = &build->unsaved_answers;
    struct answer_head head = {address, question, (uint32_t)size};
    unsaved->limit = MOST_KEPT_BYTES;
    if (!build->disk.cache || build->dwarf_problem || build->split_units.any_missing ||
        unsaved->size + sizeof head + size > unsaved->limit)
        return;
    buffer_append(unsaved, &head, sizeof head);
    buffer_append(unsaved, answer, size);
}

void kept_answers_save(struct build *build)
{
    struct buffer *unsaved = &build->unsaved_answers;
    disk_entry_append(&build->disk, ENTRY, unsaved->data, unsaved->size, MOST_KEPT_BYTES);
    buffer_release(unsaved);
}

void kept_answers_add_location(struct build *build, uint64_t address, const struct location *location)
{
    GUARD(buffer_release) struct buffer out = {.limit = MOST_KEPT_BYTES};
    buffer_append(
        &out, (uint8_t[]){location->lacks_inlined_names, location->is_shared, (uint8_t)location->count}, 3);
    for (const struct source_place *place = location->places; place < location->places + location->count;
         place++) {
        buffer_append(&out, &place->line, sizeof place->line);
        put_optional_text(&out, place->function);
        put_optional_text(&out, place->file);
    }
    if (!out.overflowed && !location->lacks_split_unit)
        kept_answers_add(build, ASK_LOCATION, address, out.data, out.size);
}
