#include "analyzer/unwind/code.h"

#include "analyzer/arch/thunks.h"

enum { MOST_TAIL_CALLS = 3 };
/* Where no table gives a function's bounds, code this far after a call's target may be its own. */
#define LIKELY_FUNCTION_SIZE (64 * KIB)

bool code_operand_address(const struct process *process, const struct memory_operand *operand,
                          const struct registers *registers, uint64_t *address)
{
    uint64_t base = 0, index = 0;
    if ((operand->base != NO_REGISTER && !register_get(registers, operand->base, &base)) ||
        (operand->index != NO_REGISTER && !register_get(registers, operand->index, &index)))
        return false;
    *address = base + index * (uint64_t)operand->scale + (uint64_t)operand->displacement;
    if (operand->thread_relative)
        *address += process->core.threads.items[0].thread_pointer;
    *address &= ~process->arch->address_tag_mask;
    return true;
}

bool code_destination(struct process *process, const struct instruction *instruction,
                      const struct registers *registers, uint64_t *destination)
{
    uint64_t slot;
    if (instruction->target) {
        *destination = instruction->target;
        return true;
    }
    if (instruction->source != NO_REGISTER)
        return register_get(registers, instruction->source, destination);
    return instruction->memory_count &&
           code_operand_address(process, instruction->memory, registers, &slot) &&
           memory_word(process, slot, destination);
}

/* x86 cannot be decoded backwards, so try each length. The tail of one call can read as another: a direct
 * call to code is the likeliest reading, and otherwise the longest. */
static struct call_site decode_call(struct process *process, const uint8_t *end, size_t available,
                                    uint64_t address)
{
    const struct arch *arch = process->arch;
    struct call_site site = {SITE_NO_CALL};
    struct instruction call;
    for (size_t length = arch->shortest_call; length <= MIN(available, arch->longest_call); length++) {
        if (!instruction_decode(process->decoder, arch, end - length, length, address - length, &call) ||
            call.kind != INSTRUCTION_CALL || call.length != length)
            continue;
        if (call.target && memory_is_code(process, call.target))
            return (struct call_site){SITE_CALL, address - length, call.target};
        /* A byte of the instruction before may pass for a prefix, which must then change nothing. */
        if (site.kind == SITE_CALL && call.target)
            continue;
        bool fixed =
            call.memory_count > 1 && call.memory->base == NO_REGISTER && call.memory->index == NO_REGISTER;
        site = (struct call_site){SITE_CALL, address - length, 0,
                                  fixed ? (uint64_t)call.memory->displacement : 0};
    }
    return site;
}

static struct call_site read_call(struct process *process, uint64_t return_address)
{
    uint8_t bytes[LONGEST_INSTRUCTION];
    for (size_t size = process->arch->longest_call; process->decoder && size >= process->arch->shortest_call;
         size--)
        if (memory_read(process, return_address - size, bytes, size))
            return decode_call(process, bytes + size, size, return_address);
    return (struct call_site){SITE_UNCHECKED};
}

static struct call_site shifted(struct call_site site, uint64_t by)
{
    return (struct call_site){site.kind, site.address + by, site.target ? site.target + by : 0,
                              site.slot ? site.slot + by : 0};
}

struct call_site code_call_before(struct process *process, uint64_t return_address)
{
    uint64_t linked;
    bool is_new;
    if (!memory_is_code(process, return_address - 1))
        return (struct call_site){SITE_NOT_CODE};
    struct build *build = build_at(process, return_address - 1, &linked);
    if (!build || !build->files.binary)
        return read_call(process, return_address);

    uint64_t bias = return_address - 1 - linked;
    struct call_site *kept = build_answer(build, ASK_CALL, linked, sizeof *kept, &is_new);
    if (is_new) {
        /* From the binary and never from this core, because the answer will serve other cores. */
        size_t size = process->arch->longest_call;
        struct cursor code = elf_file_at(build->files.binary, linked + 1 - size, 0);
        *kept = code.left >= size ? shifted(decode_call(process, code.at + size, size, return_address), -bias)
                                  : (struct call_site){SITE_NO_CALL};
        if (kept->target &&
            thunk_register(process->arch, elf_file_at(build->files.binary, kept->target, 0)) != NO_REGISTER)
            kept->target = 0;
        if (kept->target)
            kept->slot = stub_slot(build, process->decoder, kept->target);
    }
    return shifted(*kept, bias);
}

uint64_t code_callee(struct process *process, const struct call_site *site)
{
    uint64_t callee = site->target;
    if (site->slot && (!memory_word(process, site->slot, &callee) || !memory_is_code(process, callee)))
        return 0;
    return callee;
}

uint64_t code_function_start(struct process *process, uint64_t address)
{
    uint64_t linked, start, end;
    struct build *build = build_at(process, address, &linked);
    return build && build_function(build, linked, &start, &end) ? start + (address - linked) : 0;
}

const char *code_name(struct process *process, uint64_t address)
{
    uint64_t linked;
    struct build *build = build_at(process, address, &linked);
    return build ? build_name(build, linked) : NULL;
}

const struct shape *code_shape(struct process *process, uint64_t address, uint64_t *bias)
{
    uint64_t linked;
    struct build *build = build_at(process, address, &linked);
    *bias = address - linked;
    return shape_of(build, process->decoder, linked);
}

static enum fit guess_fit(struct process *process, uint64_t entry, uint64_t pc)
{
    struct module *module = module_at(process, pc);
    if (module_at(process, entry) != module)
        return FIT_NO;
    return module && entry <= pc && pc - entry < LIKELY_FUNCTION_SIZE && !code_function_start(process, entry)
               ? FIT_YES
               : FIT_UNKNOWN;
}

static enum fit leads_to(struct process *process, uint64_t entry, uint64_t pc, int jumps_left)
{
    uint64_t bias, wanted = code_function_start(process, pc);
    if (wanted && code_function_start(process, entry) == wanted)
        return FIT_YES;
    const struct shape *shape = code_shape(process, entry, &bias);
    if (!shape)
        return wanted ? FIT_UNKNOWN : guess_fit(process, entry, pc);
    bool open_ended = !shape->is_complete || shape->indirect_exits.count || shape->exits.count > MOST_EXITS ||
                      (shape->exits.count && !jumps_left);
    enum fit best = open_ended ? FIT_UNKNOWN : FIT_NO;
    for (size_t i = 0; jumps_left && best != FIT_YES && i < MIN(shape->exits.count, MOST_EXITS); i++) {
        enum fit fit = leads_to(process, shape->exits.items[i].to + bias, pc, jumps_left - 1);
        best = MAX(best, fit);
    }
    return best;
}

enum fit code_leads_to(struct process *process, uint64_t entry, uint64_t pc)
{
    enum fit fit = leads_to(process, entry, pc, MOST_TAIL_CALLS);
    uint64_t bias;
    const struct shape *shape = fit == FIT_NO ? code_shape(process, entry, &bias) : NULL;
    return shape && shape->falls_through && pc - (shape->end + bias) < PAGE ? FIT_UNKNOWN : fit;
}

enum fit code_call_fits(struct process *process, const struct call_site *site, uint64_t pc)
{
    uint64_t callee = site->kind == SITE_CALL ? code_callee(process, site) : 0;
    enum fit fit = callee ? code_leads_to(process, callee, pc) : FIT_UNKNOWN;
    /* A pointer in a variable may have changed since the call, and the loader's resolver stands in for a
     * function that is called for the first time. */
    if (fit == FIT_NO && site->slot && (!site->target || module_at(process, pc) == process->loader))
        return FIT_UNKNOWN;
    return fit;
}

bool code_makes_tail_calls(struct process *process, uint64_t function)
{
    uint64_t bias, other_bias;
    const struct shape *shape = code_shape(process, function, &bias);
    if (!shape || shape->indirect_exits.count)
        return true;
    FOR_EACH (exit, &shape->exits) {
        const struct shape *other = code_shape(process, exit->to + bias, &other_bias);
        if (!other || other->is_entry)
            return true;
    }
    return false;
}

const struct unwind_rule *code_rule(struct process *process, uint64_t address)
{
    uint64_t linked;
    struct build *build = build_at(process, address, &linked);
    return build ? build_rule(build, linked) : NULL;
}

int64_t code_height(struct process *process, uint64_t address)
{
    uint64_t bias;
    const struct unwind_rule *rule = code_rule(process, address);
    if (rule && rule->cfa_register == process->arch->sp)
        return rule->cfa_offset;
    const struct shape *shape =
        process->arch->follows_stack_pointer ? code_shape(process, address, &bias) : NULL;
    return shape ? shape_height(shape, address - bias) : 0;
}

/* It has no name in a stripped library, but no other function starts by taking a new stack pointer. */
bool code_starts_context(struct process *process, uint64_t address)
{
    struct instruction first;
    if (code_function_start(process, address) != address || !memory_instruction(process, address, &first) ||
        (first.kind == INSTRUCTION_NOTHING && !memory_instruction(process, address + first.length, &first)))
        return false;
    return process->arch->follows_stack_pointer && first.stack_effect == STACK_LOST;
}

bool code_is_go(struct process *process, uint64_t address)
{
    uint64_t linked;
    return build_is_go(build_at(process, address, &linked));
}
