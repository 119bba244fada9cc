#include "analyzer/unwind/expression.h"

#include <dwarf.h>

enum { MOST_DEPTH = 32, MOST_STEPS = 256 };

struct expression_stack {
    struct process *process;
    const struct registers *registers;
    uint64_t cfa;
    uint64_t stack[MOST_DEPTH];
    size_t depth;
    struct expression_extension *extension; /* or NULL */
    bool failed, is_value;
    bool is_typed; /* a value has been converted, and the stack does not keep its width or its sign */
};

static void push(struct expression_stack *machine, uint64_t value)
{
    if (machine->depth < MOST_DEPTH)
        machine->stack[machine->depth++] = value;
    else
        machine->failed = true;
}

static uint64_t peek(struct expression_stack *machine, uint64_t under)
{
    machine->failed |= under >= machine->depth;
    return machine->failed ? 0 : machine->stack[machine->depth - 1 - under];
}

static uint64_t pop(struct expression_stack *machine)
{
    uint64_t value = peek(machine, 0);
    machine->depth -= !machine->failed;
    return value;
}

/* The number after the last general register is the program counter: stubs' rules depend on it. */
static uint64_t read_register(struct expression_stack *machine, uint64_t number)
{
    uint64_t value = machine->registers->pc;
    if (number != (uint64_t)machine->process->arch->register_count)
        machine->failed |= number >= MOST_REGISTERS || !register_get(machine->registers, (int)number, &value);
    return value;
}

static void dereference(struct expression_stack *machine, uint64_t size)
{
    uint64_t address = pop(machine), value = 0;
    machine->failed |= size > sizeof value;
    if (!machine->failed && !memory_read(machine->process, address, &value, size)) {
        machine->failed = true;
        if (machine->extension)
            machine->extension->lacked_memory = true;
    }
    push(machine, value);
}

static uint64_t divide(struct expression_stack *machine, uint8_t operation, uint64_t left, uint64_t right)
{
    machine->failed |= !right || (left == (uint64_t)INT64_MIN && right == UINT64_MAX);
    if (machine->failed)
        return 0;
    return operation == DW_OP_mod ? left % right : (uint64_t)((int64_t)left / (int64_t)right);
}

static uint64_t combine(struct expression_stack *machine, uint8_t operation)
{
    uint64_t right = pop(machine), left = pop(machine);
    int order = COMPARE((int64_t)left, (int64_t)right);
    machine->failed |= machine->is_typed && operation != DW_OP_and;
    // clang-format off
    switch (operation) {
    case DW_OP_div: case DW_OP_mod: return divide(machine, operation, left, right);
    case DW_OP_plus: return left + right;
    case DW_OP_minus: return left - right;
    case DW_OP_mul: return left * right;
    case DW_OP_and: return left & right;
    case DW_OP_or: return left | right;
    case DW_OP_xor: return left ^ right;
    case DW_OP_shl: return right < 64 ? left << right : 0;
    case DW_OP_shr: return right < 64 ? left >> right : 0;
    case DW_OP_shra: return (uint64_t)((int64_t)left >> MIN(right, 63));
    case DW_OP_eq: return order == 0;
    case DW_OP_ne: return order != 0;
    case DW_OP_lt: return order < 0;
    case DW_OP_le: return order <= 0;
    case DW_OP_gt: return order > 0;
    case DW_OP_ge: return order >= 0;
    default: machine->failed = true; return 0;
    }
    // clang-format on
}

static void rearrange_or_combine(struct expression_stack *machine, const Dwarf_Op *operation)
{
    uint8_t atom = operation->atom;
    if (atom == DW_OP_dup || atom == DW_OP_over || atom == DW_OP_pick) {
        push(machine, peek(machine, atom == DW_OP_pick ? operation->number : atom == DW_OP_over));
    } else if (atom == DW_OP_drop) {
        pop(machine);
    } else if (atom == DW_OP_swap) {
        uint64_t top = pop(machine), next = pop(machine);
        push(machine, top);
        push(machine, next);
    } else if (atom == DW_OP_abs) {
        uint64_t value = pop(machine);
        push(machine, (int64_t)value < 0 ? -value : value);
    } else if (atom == DW_OP_neg || atom == DW_OP_not) {
        push(machine, ~pop(machine) + (atom == DW_OP_neg));
    } else if (atom == DW_OP_plus_uconst) {
        push(machine, pop(machine) + operation->number);
    } else if (atom != DW_OP_nop) {
        push(machine, combine(machine, atom));
    }
}

static bool needs_extension(uint8_t atom)
{
    static const uint8_t ATOMS[] = {DW_OP_addr,        DW_OP_addrx,           DW_OP_GNU_addr_index,
                                    DW_OP_fbreg,       DW_OP_call_frame_cfa,  DW_OP_GNU_parameter_ref,
                                    DW_OP_entry_value, DW_OP_GNU_entry_value, DW_OP_convert,
                                    DW_OP_GNU_convert};
    return memchr(ATOMS, atom, sizeof ATOMS) != NULL;
}

static void extend(struct expression_stack *machine, const Dwarf_Op *operation)
{
    bool converts = operation->atom == DW_OP_convert || operation->atom == DW_OP_GNU_convert;
    uint64_t value = converts ? pop(machine) : 0;
    if (converts)
        machine->is_typed = operation->number != 0;
    machine->failed |= !machine->extension->perform(machine->extension->context, operation, &value);
    push(machine, value);
}

static void perform(struct expression_stack *machine, const Dwarf_Op *operation)
{
    uint8_t atom = operation->atom;
    if (machine->extension && needs_extension(atom)) {
        extend(machine, operation);
    } else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
        push(machine, atom - DW_OP_lit0);
    } else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
        push(machine, operation->number);
    } else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
        push(machine, read_register(machine, atom - DW_OP_breg0) + operation->number);
    } else if (atom == DW_OP_bregx) {
        push(machine, read_register(machine, operation->number) + operation->number2);
    } else if (atom == DW_OP_regx || (atom >= DW_OP_reg0 && atom <= DW_OP_reg31)) {
        push(machine,
             read_register(machine, atom == DW_OP_regx ? operation->number : (uint64_t)atom - DW_OP_reg0));
        machine->is_value = true;
    } else if (atom == DW_OP_call_frame_cfa) {
        push(machine, machine->cfa);
    } else if (atom == DW_OP_deref || atom == DW_OP_deref_size) {
        dereference(machine, atom == DW_OP_deref ? 8 : operation->number);
    } else if (atom == DW_OP_stack_value) {
        machine->is_value = true;
    } else {
        rearrange_or_combine(machine, operation);
    }
}

/* A branch counts bytes from its own end, and libdw gives each operation's place. */
static size_t branch_target(const struct expression *expression, const Dwarf_Op *branch)
{
    uint64_t place = branch->offset + 3 + branch->number;
    size_t index = 0;
    while (index < expression->count && expression->operations[index].offset != place)
        index++;
    return index;
}

static bool run(struct expression_stack *machine, const struct expression *expression, uint64_t *result,
                bool *is_value)
{
    for (size_t at = 0, steps = 0; at < expression->count && !machine->failed; steps++) {
        const Dwarf_Op *operation = &expression->operations[at++];
        if (operation->atom != DW_OP_skip && operation->atom != DW_OP_bra)
            perform(machine, operation);
        else if (operation->atom == DW_OP_skip || pop(machine))
            at = branch_target(expression, operation);
        machine->failed |= steps == MOST_STEPS;
    }
    *result = pop(machine);
    *is_value = machine->is_value;
    return !machine->failed;
}

bool expression_evaluate(struct process *process, const struct expression *expression,
                         const struct registers *registers, uint64_t cfa, uint64_t *result, bool *is_value)
{
    struct expression_stack machine = {.process = process, .registers = registers, .cfa = cfa};
    return run(&machine, expression, result, is_value);
}

bool expression_evaluate_extended(struct process *process, const struct expression *expression,
                                  const struct registers *registers, struct expression_extension *extension,
                                  uint64_t *result, bool *is_value)
{
    struct expression_stack machine = {.process = process, .registers = registers, .extension = extension};
    return run(&machine, expression, result, is_value);
}
