#include "analyzer/arch/x86_64.h"

#include "analyzer/arch/instruction_set.h"

#include <elf.h>
#include <signal.h>

enum { ALWAYS_SET_FLAG = 0x2, RESUME_FLAG = 0x10000, DEFINED_FLAG_BITS = 22 };

static void read_general(struct cursor *bytes, const int *order, size_t count, struct registers *registers)
{
    for (size_t i = 0; i < count; i++)
        register_set(registers, order[i], cursor_integer(bytes, 8));
}

static void read_status(struct cursor *bytes, struct registers *registers, uint64_t *thread_pointer)
{
    static const int ORDER[] = {R15, R14, R13, R12, RBP, RBX, R11, R10, R9, R8, RAX, RCX, RDX, RSI, RDI};
    read_general(bytes, ORDER, COUNT_OF(ORDER), registers);
    registers->system_call = (uint32_t)(cursor_integer(bytes, 8) + 1); /* orig_rax */
    registers->pc = cursor_integer(bytes, 8);
    cursor_take(bytes, 8); /* cs */
    registers->flags = cursor_integer(bytes, 8);
    register_set(registers, RSP, cursor_integer(bytes, 8));
    cursor_take(bytes, 8); /* ss */
    *thread_pointer = cursor_integer(bytes, 8);
}

/* The kernel's struct ucontext, and the siginfo after it. */
struct x86_64_context {
    uint64_t flags, link, stack_start, stack_flags, stack_size;
    uint64_t general[X86_REGISTERS], pc, eflags;
    uint16_t cs, gs, fs, ss;
    uint64_t error, trap, old_mask, cr2, fpstate, reserved[8], mask;
    uint8_t info[SIGNAL_INFO_SIZE];
};

/* A thread keeps the number of its last trap for ever, so only the resume flag, which the CPU sets at a
 * fault, says that it belongs to this signal. */
static struct signal_info trap_account(const struct x86_64_context *saved)
{
    enum { DIVIDE = 0, BAD_OPCODE = 6, STACK_SEGMENT = 12, PROTECTION = 13, PAGE = 14 };
    if (!(saved->eflags & RESUME_FLAG))
        return (struct signal_info){0};
    switch (saved->trap) {
    case DIVIDE:
        return (struct signal_info){SIGFPE, FPE_INTDIV, true, saved->pc};
    case BAD_OPCODE:
        return (struct signal_info){SIGILL, ILL_ILLOPN, true, saved->pc};
    case STACK_SEGMENT:
        return (struct signal_info){SIGBUS, SI_KERNEL, true};
    case PROTECTION:
        return (struct signal_info){SIGSEGV, SI_KERNEL, true};
    case PAGE:
        return (struct signal_info){SIGSEGV, .address = saved->cr2};
    default:
        return (struct signal_info){0};
    }
}

static bool read_signal_frame(const uint8_t *bytes, uint64_t address, struct signal_frame *frame)
{
    enum { USER_MODE = 3, KNOWN_FLAGS = 7, FPSTATE_ALIGNMENT = 64, BREAKPOINT = 3 };
    static const int ORDER[] = {R8, R9, R10, R11, R12, R13, R14, R15, RDI, RSI, RBP, RBX, RDX, RAX, RCX, RSP};
    struct x86_64_context saved;
    /* cs is 0x33, but after a sigreturn through a bad frame only its privilege level is sure. */
    if ((bytes[offsetof(struct x86_64_context, cs)] & USER_MODE) != USER_MODE)
        return false;
    memcpy(&saved, bytes, sizeof saved);
    if (saved.eflags >> DEFINED_FLAG_BITS || !(saved.eflags & ALWAYS_SET_FLAG))
        return false;
    /* The FPU state lies right above the frame, which tells a frame from a copy of one. */
    if (saved.flags > KNOWN_FLAGS || saved.link || saved.fpstate % FPSTATE_ALIGNMENT ||
        saved.fpstate - address - sizeof saved > 2 * FPSTATE_ALIGNMENT)
        return false;

    *frame = (struct signal_frame){
        .address = address,
        .registers = {.pc = saved.pc, .flags = saved.eflags},
        .info = signal_info_parse(cursor_over(saved.info, sizeof saved.info)),
        .trap = trap_account(&saved),
        .met_breakpoint = saved.trap == BREAKPOINT,
        .blocked = saved.mask,
    };
    struct cursor general = cursor_over(saved.general, sizeof saved.general);
    read_general(&general, ORDER, COUNT_OF(ORDER), &frame->registers);
    frame->on_alternate_stack = address - saved.stack_start < saved.stack_size;
    return true;
}

static bool is_noncanonical(uint64_t address)
{
    return address + ((uint64_t)1 << 47) >= (uint64_t)1 << 48;
}

const struct arch ARCH_X86_64 = {
    .name = "x86_64",
    .machine = EM_X86_64,
    .register_count = X86_REGISTERS,
    .register_names = (const char *const[]){"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8",
                                            "r9", "r10", "r11", "r12", "r13", "r14", "r15"},
    .pc_name = "rip",
    .flags_name = "eflags",
    .sp = RSP,
    .fp = RBP,
    .link = NO_REGISTER,
    .exception = RAX,
    .goroutine = R14,
    .arguments = {RDI, RSI, RDX, RCX, R8, R9},
    .argument_count = 6,
    .results = {RAX, RDX},
    .first_vector = 17,
    .vectors_at = 160,
    .vector_count = 16,
    .syscall_number = RAX,
    .syscall_arguments = {RDI, RSI, RDX, R10},
    .syscall_code = 0x050f,
    .syscall_length = 2,
    .waiting_calls = X86_64_SYSTEM_CALLS,
    .callee_saved = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
    .push_orders = {{R15, R14, R13, R12, RBP, RBX}, {RBP, R15, R14, R13, R12, RBX}},
    .fault_flag = RESUME_FLAG,
    .follows_stack_pointer = true,
    .has_retpolines = true,
    .has_cpuid = true,
    .has_unwinder_race = true,
    .read_status = read_status,
    .signal_frame_size = sizeof(struct x86_64_context),
    .read_signal_frame = read_signal_frame,
    .is_noncanonical = is_noncanonical,
    .shortest_call = 2,
    .longest_call = 8,
    .instructions = &X86_64_INSTRUCTIONS,
};
