#include "analyzer/variables/scopes.h"

enum { MOST_NESTING = 256 };

Dwarf_Die scopes_function(struct process *process, uint64_t address)
{
    uint64_t linked;
    Dwarf_Die function;
    struct build *build = build_at(process, address, &linked);
    if (!build || module_at(process, address)->matched_by_name ||
        !lines_function(build_lines(build), linked, &function))
        return (Dwarf_Die){0};
    return function;
}

static bool is_variable(Dwarf_Die die)
{
    int tag = die_tag(die);
    return (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) && die_name(die) &&
           !dwarf_hasattr(&die, DW_AT_declaration);
}

static void add_variable(struct scopes *scopes, struct scope_variable variable)
{
    if (scopes->variables.count < MOST_SCOPE_VARIABLES)
        *vector_add(&scopes->variables) = variable;
}

static bool has_instance(const struct scopes *scopes, size_t first, Dwarf_Die abstract)
{
    for (size_t i = first; i < scopes->variables.count; i++)
        if (die_reference(scopes->variables.items[i].die, DW_AT_abstract_origin).addr == abstract.addr)
            return true;
    return false;
}

/* A copy of a function may leave its static variables, and those that are optimized out, to the original. */
static void add_variables(struct scopes *scopes, Dwarf_Die scope, size_t function)
{
    size_t first = scopes->variables.count;
    FOR_EACH_CHILD (child, scope)
        if (is_variable(child))
            add_variable(scopes, (struct scope_variable){child, scope, function});
    FOR_EACH_CHILD (child, die_reference(scope, DW_AT_abstract_origin))
        if (scopes->variables.count < MOST_SCOPE_VARIABLES && is_variable(child) &&
            !has_instance(scopes, first, child))
            add_variable(scopes, (struct scope_variable){child, scope, function});
}

static void add_scope(struct scopes *scopes, Dwarf_Die scope, uint64_t linked, size_t function, int depth)
{
    scopes->function_count = MAX(scopes->function_count, function + 1);
    FOR_EACH_CHILD (child, depth < MOST_NESTING ? scope : (Dwarf_Die){0}) {
        bool inlined = die_tag(child) == DW_TAG_inlined_subroutine;
        if ((inlined || die_tag(child) == DW_TAG_lexical_block) && dwarf_haspc(&child, linked) > 0) {
            add_scope(scopes, child, linked, function + inlined, depth + 1);
            break;
        }
    }
    add_variables(scopes, scope, function);
}

bool scopes_read(struct process *process, uint64_t address, struct scopes *scopes)
{
    uint64_t linked;
    scopes->function = scopes_function(process, address);
    if (!scopes->function.addr)
        return false;
    scopes->build = build_at(process, address, &linked);
    scopes->bias = address - linked;
    add_scope(scopes, scopes->function, linked, 0, 0);
    return true;
}

void scopes_release(struct scopes *scopes)
{
    vector_release(&scopes->variables);
}

bool scopes_expression(Dwarf_Attribute *attribute, uint64_t linked, struct expression *expression)
{
    Dwarf_Op *operations;
    if (dwarf_getlocation_addr(attribute, linked, &operations, &expression->count, 1) <= 0)
        return false;
    expression->operations = operations;
    return expression->count > 0;
}

bool scopes_address(Dwarf_Attribute *attribute, const Dwarf_Op *operation, uint64_t *linked)
{
    Dwarf_Attribute entry;
    *linked = operation->number;
    if (operation->atom != DW_OP_addrx && operation->atom != DW_OP_GNU_addr_index)
        return operation->atom == DW_OP_addr;
    return !dwarf_getlocation_attr(attribute, operation, &entry) && !dwarf_formaddr(&entry, linked);
}

int scopes_register(const Dwarf_Op *operation)
{
    if (operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31)
        return operation->atom - DW_OP_reg0;
    return operation->atom == DW_OP_regx && operation->number < INT16_MAX ? (int)operation->number
                                                                          : NO_REGISTER;
}
