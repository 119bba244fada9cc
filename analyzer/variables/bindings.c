#include "analyzer/variables/bindings.h"

#include "analyzer/unwind/code.h"
#include "base/text.h"

enum { MOST_BINDINGS = 1 << 14, BASE_CFA = -2 };

/* Between two link-time addresses, a variable or a piece of it is in a register, or at one plus an offset. */
struct binding {
    uint64_t start, end;
    const struct scope_variable *variable;
    int reg;
    bool in_memory;
    bool indirect; /* that memory holds the variable's address */
    int64_t displacement;
    uint64_t piece_offset, size;
};

static bool is_library_place(const struct module *module, const struct source_place *place)
{
    static const char *const MODULES[] = {"libc.so", "libc-2.",  "libpthread", "libstdc++",
                                          "libc++",  "libgcc_s", "ld-"};
    for (size_t i = 0; i < COUNT_OF(MODULES); i++)
        if (text_starts_with(module->name, MODULES[i]))
            return true;
    return text_starts_with(place->function, "std::") || text_starts_with(place->function, "__") ||
           text_starts_with(place->file, "/usr/include/") ||
           (place->file && strstr(place->file, "/include/c++/"));
}

bool code_is_standard_library(struct process *process, uint64_t address)
{
    uint64_t linked;
    struct build *build = build_at(process, address, &linked);
    const struct location *location = build ? build_locate(build, linked) : NULL;
    return location && is_library_place(module_at(process, address), &location->places[location->count - 1]);
}

/* The register from which DW_OP_fbreg counts, BASE_CFA, or NO_REGISTER. */
static int frame_base(Dwarf_Die function)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(&function, DW_AT_frame_base, &attribute) ||
        dwarf_getlocation(&attribute, &operations, &count) || count != 1)
        return NO_REGISTER;
    return operations->atom == DW_OP_call_frame_cfa ? BASE_CFA : scopes_register(operations);
}

static void add_piece(struct bindings *bindings, struct binding binding, const Dwarf_Op *operations,
                      size_t count)
{
    if (!count || bindings->list.count == MOST_BINDINGS)
        return;
    uint8_t atom = operations->atom;
    binding.in_memory = atom == DW_OP_fbreg || (atom >= DW_OP_breg0 && atom <= DW_OP_breg31);
    binding.indirect = binding.in_memory && count == 2 && operations[1].atom == DW_OP_deref;
    binding.displacement = (int64_t)operations->number;
    if (atom == DW_OP_fbreg)
        binding.reg = frame_base(bindings->scopes.function);
    else
        binding.reg = binding.in_memory ? atom - DW_OP_breg0 : scopes_register(operations);
    if (binding.reg != NO_REGISTER && count == 1U + binding.indirect)
        *vector_add(&bindings->list) = binding;
}

static void add_pieces(struct bindings *bindings, struct binding binding, const Dwarf_Op *operations,
                       size_t count)
{
    size_t first = 0;
    for (size_t i = 0; i < count; i++) {
        if (operations[i].atom == DW_OP_bit_piece)
            return;
        if (operations[i].atom != DW_OP_piece)
            continue;
        binding.size = operations[i].number;
        add_piece(bindings, binding, operations + first, i - first);
        binding.piece_offset += binding.size;
        first = i + 1;
    }
    binding.size = type_size(type_of(binding.variable->die));
    if (!first)
        add_piece(bindings, binding, operations, count);
}

/* A guard holds the address of a lock, whose own name says more. */
static bool is_lock_guard(Dwarf_Die variable)
{
    const char *type = die_name(type_of(variable));
    return text_starts_with(type, "lock_guard<") || text_starts_with(type, "unique_lock<") ||
           text_starts_with(type, "shared_lock<") || text_starts_with(type, "scoped_lock<");
}

static void add_variable(struct bindings *bindings, const struct scope_variable *variable)
{
    Dwarf_Die die = variable->die;
    Dwarf_Attribute location;
    struct binding binding = {.variable = variable};
    Dwarf_Addr base;
    Dwarf_Op *operations;
    size_t count;
    ptrdiff_t at = 0;
    if (is_lock_guard(die))
        return;
    for (int entries = 0; entries < MOST_BINDINGS && dwarf_attr(&die, DW_AT_location, &location); entries++) {
        if ((at = dwarf_getlocations(&location, at, &base, &binding.start, &binding.end, &operations,
                                     &count)) <= 0)
            return;
        add_pieces(bindings, binding, operations, count);
    }
}

void bindings_read(struct bindings *bindings, uint64_t address)
{
    struct scopes *scopes = &bindings->scopes;
    if (!scopes_read(bindings->process, address, scopes))
        return;
    const struct module *module = module_at(bindings->process, address);
    const struct location *location = build_locate(scopes->build, address - scopes->bias);
    if (location->count != scopes->function_count)
        return;
    for (size_t function = 0; function < location->count; function++)
        if (!is_library_place(module, &location->places[location->count - 1 - function]))
            bindings->user_function = function;
    FOR_EACH (variable, &scopes->variables) {
        const char *name = die_name(variable->die);
        if (!is_library_place(module, &location->places[location->count - 1 - variable->function]) &&
            (!name_is_reserved(name) || text_equal(name, "__closure")))
            add_variable(bindings, variable);
    }
}

void bindings_release(struct bindings *bindings)
{
    vector_release(&bindings->list);
    scopes_release(&bindings->scopes);
}

bool bindings_slot(const struct bindings *bindings, uint64_t at, int base, int64_t displacement,
                   int64_t *slot)
{
    struct process *process = bindings->process;
    bool may_mark = base == process->arch->sp || base == process->arch->fp;
    const struct unwind_rule *rule = may_mark ? code_rule(process, at) : NULL;
    int64_t height = 0;
    if (rule && base == rule->cfa_register)
        height = rule->cfa_offset;
    else if (base == process->arch->sp)
        height = process->arch->follows_stack_pointer ? code_height(process, at) : bindings->height;
    *slot = (int64_t)((uint64_t)displacement - (uint64_t)height);
    return base == BASE_CFA || height || (rule && base == rule->cfa_register);
}

/* A location that is no list holds throughout its scope. */
static bool holds_at(const struct bindings *bindings, const struct binding *binding, uint64_t at)
{
    Dwarf_Die scope = binding->variable->scope;
    uint64_t linked = at - bindings->scopes.bias;
    if (!binding->start && binding->end == UINT64_MAX)
        return dwarf_haspc(&scope, linked) > 0;
    return linked >= binding->start && linked < binding->end;
}

static struct term address_of(const struct bindings *bindings, const struct binding *binding, uint64_t offset)
{
    const struct scope_variable *variable = binding->variable;
    return (struct term){TERM_OBJECT,
                         die_name(variable->die),
                         type_of(variable->die),
                         binding->piece_offset + offset,
                         .frame = bindings->frame,
                         .function = variable->function};
}

/* How far into a binding's memory a slot lies. */
static bool find_offset(const struct bindings *bindings, const struct binding *binding, uint64_t at,
                        int64_t slot, uint64_t *offset)
{
    int64_t start;
    if (!binding->in_memory || !bindings_slot(bindings, at, binding->reg, binding->displacement, &start))
        return false;
    *offset = (uint64_t)slot - (uint64_t)start;
    return *offset < (binding->indirect ? 1 : MAX(binding->size, 1));
}

/* An argument of a class's type comes as an address, which DWARF gives as the place of the variable. */
static struct term bound_value(const struct bindings *bindings, const struct binding *binding,
                               struct arena *arena, uint64_t at, struct storage storage, unsigned size)
{
    uint64_t offset = 0;
    int64_t slot;
    bool matches = storage.reg == NO_REGISTER ? find_offset(bindings, binding, at, storage.slot, &offset)
                                              : binding->reg == storage.reg;
    if (!matches || !holds_at(bindings, binding, at))
        return term_unknown(0);
    struct term address = address_of(bindings, binding, offset);
    if (storage.reg == NO_REGISTER)
        return binding->indirect ? address : term_load(arena, address, size);
    if (!binding->in_memory)
        return term_load(arena, address, (unsigned)MIN(binding->size, sizeof(uint64_t)));
    bool is_argument = !binding->indirect && !binding->displacement && type_is_record(address.type) &&
                       !bindings_slot(bindings, at, binding->reg, 0, &slot);
    return is_argument ? address : term_unknown(0);
}

/* Among variables with one value, a pointer with a type tells the most. */
static int merit(const struct term *term)
{
    if (term->style == TERM_NUMBER)
        return term->index.text != NULL;
    return term->type.addr ? 3 : 2;
}

bool bindings_value(const struct bindings *bindings, struct arena *arena, uint64_t at, struct storage storage,
                    unsigned size, struct term *value)
{
    struct term best = term_unknown(0);
    FOR_EACH (binding, &bindings->list) {
        struct term term = bound_value(bindings, binding, arena, at, storage, size);
        if (merit(&term) > merit(&best))
            best = term;
    }
    *value = best;
    return merit(&best) > 0;
}

bool bindings_address(const struct bindings *bindings, uint64_t at, int64_t slot, struct term *address)
{
    uint64_t offset;
    FOR_EACH (binding, &bindings->list)
        if (!binding->indirect && find_offset(bindings, binding, at, slot, &offset) &&
            holds_at(bindings, binding, at)) {
            *address = address_of(bindings, binding, offset);
            return true;
        }
    return false;
}
