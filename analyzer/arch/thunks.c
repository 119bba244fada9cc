/* Only x86-64 has these:
 *         call end
 *     trap: pause; lfence; jmp trap
 *     end:  mov %REGISTER, (%rsp)     or, to return:  lea 8(%rsp), %rsp
 *         ret */
#include "analyzer/arch/thunks.h"

static bool take_bytes(struct cursor *code, const char *bytes, size_t size)
{
    const void *taken = cursor_take(code, size);
    return taken && !memcmp(taken, bytes, size);
}

/* The code from the end of the thunk that starts here; a failed cursor if none does. */
static struct cursor end_of(const struct arch *arch, struct cursor code)
{
    if (!arch->has_retpolines || !take_bytes(&code, "\xe8", 1))
        return (struct cursor){.failed = true};
    uint64_t distance = cursor_integer(&code, 4);
    struct cursor trap = cursor_slice(&code, MIN(distance, LONGEST_THUNK));
    return distance < LONGEST_THUNK && take_bytes(&trap, "\xf3\x90", 2) ? code
                                                                        : (struct cursor){.failed = true};
}

int thunk_ending_register(const struct arch *arch, struct cursor code)
{
    static const int DWARF_NUMBERS[] = {0, 2, 1, 3, 7, 6, 4, 5};
    enum { PREFIX = 0x48, HIGH_REGISTER = 4, MOV = 0x89, TO_STACK = 4, REGISTER_BITS = 0x38 };
    uint64_t prefix = cursor_integer(&code, 1);
    uint64_t opcode = cursor_integer(&code, 1);
    uint64_t operands = cursor_integer(&code, 1);
    if (!arch->has_retpolines || (prefix & ~HIGH_REGISTER) != PREFIX || opcode != MOV ||
        (operands & ~REGISTER_BITS) != TO_STACK || !take_bytes(&code, "\x24\xc3", 2))
        return NO_REGISTER;
    int number = (int)(operands >> 3);
    return prefix & HIGH_REGISTER ? 8 + number : DWARF_NUMBERS[number];
}

int thunk_register(const struct arch *arch, struct cursor code)
{
    return thunk_ending_register(arch, end_of(arch, code));
}

static bool is_return_thunk(const struct arch *arch, struct cursor code)
{
    struct cursor end = end_of(arch, code);
    return take_bytes(&end, "\x48\x8d\x64\x24\x08\xc3", 6);
}

void thunk_see_through(const struct arch *arch, struct cursor own, struct cursor target,
                       struct instruction *instruction)
{
    bool is_start = !end_of(arch, own).failed;
    struct cursor thunk = is_start ? own : target;
    int source = thunk_register(arch, thunk);
    if (source != NO_REGISTER) {
        instruction->kind = is_start ? INSTRUCTION_JUMP : instruction->kind;
        instruction->source = source;
        instruction->target = 0;
    } else if ((is_start || instruction->kind == INSTRUCTION_JUMP) && is_return_thunk(arch, thunk)) {
        instruction->kind = INSTRUCTION_RETURN;
        instruction->target = 0;
    }
}
