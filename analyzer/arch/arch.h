/* All that differs between CPU architectures, as one constant table each. */
#pragma once

#include "analyzer/arch/instruction.h"
#include "base/cursor.h"
#include "record/choices.h"

enum { MOST_REGISTERS = 32, MOST_PUSHES = 6, MOST_ARGUMENTS = 8, NO_REGISTER = -1 };
/* The bytes under the stack pointer that signal handlers leave alone on x86-64. */
enum { RED_ZONE = 128 };

/* The general registers, by their DWARF numbers. */
struct registers {
    uint64_t value[MOST_REGISTERS];
    uint32_t known;       /* a bit for each value */
    uint32_t system_call; /* one more than the number of the one that the thread is in; 0 if that is not
                             recorded */
    uint64_t pc, flags;
    bool after_trap; /* the pc is just past the breakpoint instruction that stopped the thread */
};

static inline bool register_get(const struct registers *registers, int number, uint64_t *value)
{
    if (number < 0 || number >= MOST_REGISTERS || !(registers->known >> number & 1))
        return false;
    *value = registers->value[number];
    return true;
}

static inline void register_set(struct registers *registers, int number, uint64_t value)
{
    registers->value[number] = value;
    registers->known |= 1U << number;
}

/* The parts of a siginfo_t that matter. Linux numbers signals alike on all our architectures. */
struct signal_info {
    int number; /* 0: none */
    int code;
    bool has_code;
    uint64_t address; /* of a fault; the same bytes hold the sender of a sent signal */
    int32_t sender;
    int32_t system_call;       /* that seccomp refused, ... */
    uint32_t system_call_arch; /* ... in this AUDIT_ARCH_ numbering */
};
enum { SIGNAL_INFO_SIZE = 128 };
struct signal_info signal_info_parse(struct cursor bytes);

/* What the kernel saves on the stack before it runs a handler. */
struct signal_frame {
    uint64_t address; /* the stack pointer with which the handler returns */
    struct registers registers;
    struct signal_info info; /* stale bytes, unless the handler asked for SA_SIGINFO */
    struct signal_info trap; /* the CPU's own account, if the interrupted instruction faulted */
    uint64_t blocked;        /* the signal mask before the handler ran */
    bool met_breakpoint;     /* the thread's last trap, which may be long past, was a breakpoint */
    bool on_alternate_stack;
};

/* A table of them starts with futex, and ends with WAIT_NONE. */
struct system_call {
    int number;
    enum wait_kind kind;
};
extern const struct system_call X86_64_SYSTEM_CALLS[], AARCH64_SYSTEM_CALLS[];

struct instruction_set;

struct arch {
    const char *name;
    uint16_t machine; /* e_machine */

    int register_count;
    const char *const *register_names;
    const char *pc_name, *flags_name;
    int sp, fp;
    int link;      /* where a call puts its return address; NO_REGISTER if it pushes it */
    int exception; /* carries the exception into a landing pad */
    int goroutine; /* where Go's code keeps the running goroutine */
    int arguments[MOST_ARGUMENTS], argument_count, results[2];
    int first_vector;                /* the DWARF number of the first vector register */
    size_t vectors_at, vector_count; /* in NT_FPREGSET */
    int syscall_number, syscall_arguments[4];
    uint32_t syscall_code, syscall_length; /* the instruction that makes a system call */
    const struct system_call *waiting_calls;
    uint32_t callee_saved;
    int push_orders[2][MOST_PUSHES]; /* in which prologues push them, where calls push too */
    uint64_t fault_flag;             /* set in `flags` after a fault; 0 if the CPU has none */
    uint64_t branch_flags; /* set in `flags` where a branch has landed, and any instruction may be illegal */
    bool follows_stack_pointer; /* a decoded instruction says how it moves it */
    bool stack_always_aligned;  /* to 16 bytes, which the CPU checks; else only at calls, by convention */
    bool has_retpolines;
    bool tls_above;            /* thread-local variables lie above the thread pointer */
    bool has_cpuid;            /* glibc keeps the CPU's model as that instruction gave it */
    bool has_unwinder_race;    /* that of forensics/returns/race.c */
    bool signs_pointers;       /* return addresses may carry an authentication code in their high bits */
    uint64_t address_tag_mask; /* bits of a data address that the CPU ignores */

    /* Reads pr_reg of NT_PRSTATUS. */
    void (*read_status)(struct cursor *bytes, struct registers *registers, uint64_t *thread_pointer);

    /* False unless the `signal_frame_size` bytes at `address` are a frame that the kernel wrote. */
    size_t signal_frame_size;
    bool (*read_signal_frame)(const uint8_t *bytes, uint64_t address, struct signal_frame *frame);

    /* An address that the CPU refuses without saying which it was. */
    bool (*is_noncanonical)(uint64_t address);

    size_t shortest_call, longest_call;
    const struct instruction_set *instructions;
};

extern const struct arch ARCH_X86_64, ARCH_AARCH64;
enum { MOST_SIGNAL_FRAME = 1152 };

/* NULL for an architecture that is not supported. */
const struct arch *arch_named(const char *name);
const struct arch *arch_for_machine(unsigned machine);
/* The usual name of any ELF machine, or NULL. */
const char *machine_name(unsigned machine, bool is_64_bit);

/* Bytes that a call leaves on the stack. */
static inline uint64_t call_pushes(const struct arch *arch)
{
    return arch->link == NO_REGISTER ? 8 : 0;
}

static inline bool arch_passes_argument_in(const struct arch *arch, int number)
{
    for (int i = 0; i < arch->argument_count; i++)
        if (arch->arguments[i] == number)
            return true;
    return false;
}
