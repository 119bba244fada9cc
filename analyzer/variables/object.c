#include "analyzer/variables/object.h"

#include "analyzer/symbols/die.h"
#include "analyzer/unwind/expression.h"

/* An entry value is worked out in the caller, where it may be an entry value again. */
enum { MOST_NESTED = 12, MOST_EVALUATIONS = 64 };

struct evaluation {
    struct stack_frame frame;
    Dwarf_Attribute *attribute; /* that the operations came from */
    int depth;
    int *budget;
};

static enum availability evaluate(struct evaluation *evaluation, struct expression expression,
                                  uint64_t *result, bool *is_value);

static uint64_t frame_pc(const struct stack_frame *frame)
{
    return walked_pc(&frame->walk->frames.items[frame->index]);
}

static uint64_t frame_bias(const struct stack_frame *frame)
{
    const struct module *module = module_at(frame->process, frame_pc(frame));
    return module ? module->bias : 0;
}

static bool attribute_expression(const struct stack_frame *frame, Dwarf_Attribute *attribute,
                                 struct expression *expression)
{
    return attribute && scopes_expression(attribute, frame_pc(frame) - frame_bias(frame), expression);
}

/* The value of a DIE's attribute, which DWARF 5 and GNU's earlier extension name differently. */
static bool evaluate_attribute(const struct evaluation *outer, size_t index, Dwarf_Die die,
                               const unsigned names[2], uint64_t *value)
{
    Dwarf_Attribute attribute;
    struct evaluation inner = {{outer->frame.process, outer->frame.walk, index},
                               dwarf_attr(&die, names[0], &attribute)
                                   ?: dwarf_attr(&die, names[1], &attribute),
                               outer->depth + 1,
                               outer->budget};
    struct expression expression;
    bool is_value;
    return attribute_expression(&inner.frame, inner.attribute, &expression) &&
           evaluate(&inner, expression, value, &is_value) == VALUE_PRESENT;
}

/* After a tail call, also one that leads back to the same function, the caller's arguments are another's. */
static bool was_entered_by(const struct evaluation *evaluation, Dwarf_Die site)
{
    static const unsigned TARGET[] = {DW_AT_call_target, DW_AT_GNU_call_site_target};
    const struct stack_frame *frame = &evaluation->frame;
    struct process *process = frame->process;
    struct call_site call = code_call_before(process, frame->walk->frames.items[frame->index + 1].pc);
    uint64_t callee = code_callee(process, &call), bias;
    if (!callee && !evaluate_attribute(evaluation, frame->index + 1, site, TARGET, &callee))
        return false;
    if (scopes_function(process, callee).addr != scopes_function(process, frame_pc(frame)).addr)
        return false;
    const struct shape *shape = code_shape(process, callee, &bias);
    for (size_t i = 0; shape && i < MIN(shape->exits.count, MOST_EXITS); i++) {
        uint64_t target = shape->exits.items[i].to + bias;
        bool is_own_part = scopes_function(process, target).addr == scopes_function(process, callee).addr;
        if (!is_own_part && code_leads_to(process, target, callee) == FIT_YES)
            return false;
    }
    return true;
}

/* The one register that an expression names, or NO_REGISTER. */
static int sole_register(Dwarf_Attribute *attribute)
{
    Dwarf_Op *operations;
    size_t count;
    if (!attribute || dwarf_getlocation(attribute, &operations, &count) || count != 1)
        return NO_REGISTER;
    return scopes_register(operations);
}

/* An entry value names the register that an argument came in. GCC refers to one that it removed by its DIE.
 */
static bool is_parameter(Dwarf_Die passed, Dwarf_Attribute *attribute, const Dwarf_Op *operation)
{
    Dwarf_Attribute wanted, location;
    Dwarf_Die removed;
    if (operation->atom == DW_OP_GNU_parameter_ref)
        return !dwarf_getlocation_die(attribute, operation, &removed) &&
               (die_reference(passed, DW_AT_call_parameter).addr == removed.addr ||
                die_reference(passed, DW_AT_abstract_origin).addr == removed.addr);
    int number = sole_register(dwarf_attr(&passed, DW_AT_location, &location));
    return number != NO_REGISTER && !dwarf_getlocation_attr(attribute, operation, &wanted) &&
           sole_register(&wanted) == number;
}

static bool find_entry_value(const struct evaluation *evaluation, const Dwarf_Op *operation, uint64_t *value)
{
    static const unsigned VALUE[] = {DW_AT_call_value, DW_AT_GNU_call_site_value};
    struct stack_frame caller = evaluation->frame;
    if (++caller.index == caller.walk->frames.count || !walk_registers(caller.walk, caller.index) ||
        caller.walk->frames.items[caller.index].interrupted ||
        caller.walk->frames.items[caller.index - 1].omitted)
        return false;
    Dwarf_Die function = scopes_function(caller.process, frame_pc(&caller));
    Dwarf_Die site = die_call_site(function, frame_pc(&caller) + 1 - frame_bias(&caller));
    if (!site.addr || !was_entered_by(evaluation, site))
        return false;
    FOR_EACH_CHILD (passed, site)
        if (is_parameter(passed, evaluation->attribute, operation))
            return evaluate_attribute(evaluation, caller.index, passed, VALUE, value);
    return false;
}

static bool convert(Dwarf_Attribute *attribute, const Dwarf_Op *operation, uint64_t *value)
{
    Dwarf_Die type;
    uint64_t encoding;
    if (!operation->number)
        return true;
    if (dwarf_getlocation_die(attribute, operation, &type) || !die_number(type, DW_AT_encoding, &encoding))
        return false;
    bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    if ((!is_signed && encoding != DW_ATE_unsigned && encoding != DW_ATE_unsigned_char) ||
        type_size(type) - 1 >= 8)
        return false;
    *value = integer_of_width(*value, 8 * (unsigned)type_size(type), is_signed);
    return true;
}

static bool perform(void *context, const Dwarf_Op *operation, uint64_t *value)
{
    static const unsigned FRAME_BASE[] = {DW_AT_frame_base, DW_AT_frame_base};
    const struct evaluation *evaluation = context;
    const struct stack_frame *frame = &evaluation->frame;
    switch (operation->atom) {
    case DW_OP_fbreg:
        if (!evaluate_attribute(evaluation, frame->index, scopes_function(frame->process, frame_pc(frame)),
                                FRAME_BASE, value))
            return false;
        *value += operation->number;
        return true;
    case DW_OP_call_frame_cfa:
        return walk_cfa(frame->process, frame->walk, frame->index, value);
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
    case DW_OP_GNU_parameter_ref:
        return find_entry_value(evaluation, operation, value);
    case DW_OP_convert:
    case DW_OP_GNU_convert:
        return convert(evaluation->attribute, operation, value);
    default:
        /* The linker gives the address 0 to what it discards. */
        if (!scopes_address(evaluation->attribute, operation, value) || !*value)
            return false;
        *value += frame_bias(frame);
        return true;
    }
}

static enum availability evaluate(struct evaluation *evaluation, struct expression expression,
                                  uint64_t *result, bool *is_value)
{
    static const struct registers NONE;
    const struct stack_frame *frame = &evaluation->frame;
    if (evaluation->depth > MOST_NESTED || --*evaluation->budget < 0)
        return VALUE_OPTIMIZED_OUT;
    struct expression_extension extension = {perform, evaluation};
    if (expression_evaluate_extended(frame->process, &expression,
                                     walk_registers(frame->walk, frame->index) ?: &NONE, &extension, result,
                                     is_value))
        return VALUE_PRESENT;
    return extension.lacked_memory ? VALUE_NOT_IN_CORE : VALUE_OPTIMIZED_OUT;
}

static void hold(struct object *object, const void *bytes, size_t size)
{
    size = MIN(size, MOST_PIECED_BYTES);
    memcpy(object->bytes, bytes, size);
    memset(object->availability, VALUE_PRESENT, size);
}

static void hold_vector(const struct stack_frame *frame, int number, struct object *object)
{
    struct cursor vectors = frame->vectors;
    cursor_take(&vectors, (uint64_t)number * VECTOR_SIZE);
    const void *bytes = cursor_take(&vectors, VECTOR_SIZE);
    if (bytes)
        hold(object, bytes, VECTOR_SIZE);
    else if (!frame->index)
        memset(object->availability, VALUE_NOT_IN_CORE, VECTOR_SIZE);
}

/* Of an expression without pieces. */
static void locate_whole(struct evaluation *evaluation, struct expression expression, struct object *object)
{
    int first_vector = evaluation->frame.process->arch->first_vector;
    Dwarf_Block block;
    uint64_t result;
    bool is_value;
    if (!expression.count)
        return;
    if (expression.count == 1 && scopes_register(expression.operations) >= first_vector) {
        hold_vector(&evaluation->frame, scopes_register(expression.operations) - first_vector, object);
    } else if (expression.operations->atom == DW_OP_implicit_value) {
        if (!dwarf_getlocation_implicit_value(evaluation->attribute, expression.operations, &block))
            hold(object, block.data, block.length);
    } else {
        enum availability found = evaluate(evaluation, expression, &result, &is_value);
        if (found != VALUE_PRESENT)
            memset(object->availability, found, sizeof object->availability);
        else if (is_value)
            hold(object, &result, sizeof result);
        else
            *object = (struct object){.in_memory = true, .address = result};
    }
}

static void locate_pieces(struct evaluation *evaluation, struct expression expression, struct object *object)
{
    size_t first = 0, filled = 0;
    for (size_t i = 0; i < expression.count; i++) {
        const Dwarf_Op *operation = &expression.operations[i];
        if (operation->atom == DW_OP_bit_piece)
            return;
        if (operation->atom != DW_OP_piece)
            continue;
        struct object piece = {0};
        locate_whole(evaluation, (struct expression){expression.operations + first, i - first}, &piece);
        for (uint64_t at = 0; at < operation->number && filled < MOST_PIECED_BYTES; at++, filled++)
            object->availability[filled] =
                object_read(evaluation->frame.process, &piece, at, &object->bytes[filled], 1);
        first = i + 1;
    }
    if (!first)
        locate_whole(evaluation, expression, object);
}

static void hold_constant(Dwarf_Attribute *constant, struct object *object)
{
    Dwarf_Block block;
    Dwarf_Word number;
    const char *text = dwarf_formstring(constant);
    if (text)
        hold(object, text, strlen(text) + 1);
    else if (!dwarf_formblock(constant, &block))
        hold(object, block.data, block.length);
    else if (!dwarf_formudata(constant, &number))
        hold(object, &number, sizeof number);
}

void object_locate(const struct stack_frame *frame, Dwarf_Die variable, struct object *object)
{
    int budget = MOST_EVALUATIONS;
    Dwarf_Attribute attribute;
    struct evaluation evaluation = {*frame, die_attribute(&variable, DW_AT_location, &attribute), 0, &budget};
    struct expression expression;
    if (attribute_expression(frame, evaluation.attribute, &expression))
        locate_pieces(&evaluation, expression, object);
    else if (!evaluation.attribute && die_attribute(&variable, DW_AT_const_value, &attribute))
        hold_constant(&attribute, object);
}

enum availability object_read(struct process *process, const struct object *object, uint64_t offset,
                              void *out, size_t size)
{
    if (object->in_memory)
        return memory_read(process, object->address + offset, out, size) ? VALUE_PRESENT : VALUE_NOT_IN_CORE;
    if (offset > MOST_PIECED_BYTES || size > MOST_PIECED_BYTES - offset)
        return VALUE_OPTIMIZED_OUT;
    enum availability worst = VALUE_PRESENT;
    for (size_t i = 0; i < size; i++)
        worst = MIN(worst, (enum availability)object->availability[offset + i]);
    memcpy(out, object->bytes + offset, size);
    return worst;
}
