#include "analyzer/variables/frame.h"

#include "analyzer/variables/value.h"

enum { LONGEST_TYPE = 512, LONGEST_VALUE = 2048 };

static const char *keep(struct record *record, const struct buffer *text)
{
    return record_text(record, text->overflowed ? arena_format(&record->arena, "%s...", buffer_text(text))
                                                : buffer_text(text));
}

static struct frame_variable describe(const struct stack_frame *frame, struct record *record,
                                      Dwarf_Die variable)
{
    GUARD(buffer_release) struct buffer type = {.limit = LONGEST_TYPE};
    GUARD(buffer_release) struct buffer value = {.limit = LONGEST_VALUE};
    struct object object = {0};
    type_append_name(&type, variable);
    object_locate(frame, variable, &object);
    value_append(&value, frame->process, &object, type_of(variable));
    return (struct frame_variable){record_text(record, die_name(variable)), keep(record, &type),
                                   keep(record, &value)};
}

void frame_describe_variables(const struct stack_frame *frame, struct record *record, struct frame *places,
                              size_t count, size_t *budget)
{
    const struct walked_frame *walked = &frame->walk->frames.items[frame->index];
    GUARD(scopes_release) struct scopes scopes = {0};
    if (walked->function_only || !scopes_read(frame->process, walked_pc(walked), &scopes))
        return;
    if (scopes.variables.count > *budget) {
        record_add_problem(record, "some frames' variables are left out, because there are too many");
        return;
    }
    *budget -= scopes.variables.count;
    struct frame_variable *next = arena_allocate(&record->arena, scopes.variables.count, sizeof *next);
    for (size_t function = 0; function < MIN(count, scopes.function_count); function++) {
        struct frame *place = &places[count - 1 - function];
        place->variables.items = next;
        FOR_EACH (variable, &scopes.variables)
            if (variable->function == function)
                *next++ = describe(frame, record, variable->die);
        place->variables.count = (size_t)(next - place->variables.items);
    }
}
