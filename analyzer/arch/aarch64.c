#include "analyzer/arch/aarch64.h"

#include "analyzer/arch/instruction_set.h"

#include <elf.h>
#include <signal.h>

static void read_general(struct cursor *bytes, struct registers *registers)
{
    for (int number = 0; number < AARCH64_REGISTERS; number++)
        register_set(registers, number, cursor_integer(bytes, 8));
    registers->pc = cursor_integer(bytes, 8);
    registers->flags = cursor_integer(bytes, 8);
}

/* The thread pointer has a note of its own. */
static void read_status(struct cursor *bytes, struct registers *registers, uint64_t *thread_pointer)
{
    read_general(bytes, registers);
    *thread_pointer = 0;
}

/* The kernel's struct rt_sigframe, as far as the exception syndrome. */
struct aarch64_context {
    uint8_t info[SIGNAL_INFO_SIZE];
    uint64_t flags, link, stack_start, stack_flags, stack_size, mask[17];
    uint64_t fault_address, general[AARCH64_REGISTERS + 2], padding;
    uint32_t vector_magic, vector_size;
    uint8_t vectors[520];
    uint32_t syndrome_magic, syndrome_size;
    uint64_t syndrome;
};
_Static_assert(sizeof(struct aarch64_context) <= MOST_SIGNAL_FRAME, "MOST_SIGNAL_FRAME is too small");

static bool read_signal_frame(const uint8_t *bytes, uint64_t address, struct signal_frame *frame)
{
    enum { VECTOR_MAGIC = 0x46508001, VECTOR_SIZE = 528, SYNDROME_MAGIC = 0x45535201 };
    struct aarch64_context saved;
    if (bytes[offsetof(struct aarch64_context, vector_magic) + 3] != VECTOR_MAGIC >> 24)
        return false;
    memcpy(&saved, bytes, sizeof saved);
    if (saved.vector_magic != VECTOR_MAGIC || saved.vector_size != VECTOR_SIZE || saved.flags || saved.link)
        return false;

    *frame = (struct signal_frame){
        .address = address,
        .info = signal_info_parse(cursor_over(saved.info, sizeof saved.info)),
        .blocked = saved.mask[0],
        .on_alternate_stack = address - saved.stack_start < saved.stack_size,
    };
    struct cursor general = cursor_over(saved.general, sizeof saved.general);
    read_general(&general, &frame->registers);
    if (saved.syndrome_magic == SYNDROME_MAGIC || saved.fault_address)
        frame->trap = (struct signal_info){SIGSEGV, .address = saved.fault_address};
    return true;
}

static bool is_noncanonical(UNUSED uint64_t address)
{
    return false;
}

const struct arch ARCH_AARCH64 = {
    .name = "aarch64",
    .machine = EM_AARCH64,
    .register_count = AARCH64_REGISTERS,
    .register_names =
        (const char *const[]){"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
                              "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
                              "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp"},
    .pc_name = "pc",
    .flags_name = "pstate",
    .sp = SP,
    .fp = X29,
    .link = X30,
    .exception = 0,
    .goroutine = 28,
    .arguments = {0, 1, 2, 3, 4, 5, 6, 7},
    .argument_count = 8,
    .results = {0, 1},
    .first_vector = 64,
    .vector_count = 32,
    .syscall_number = 8,
    .syscall_arguments = {0, 1, 2, 3},
    .syscall_code = 0xd4000001,
    .syscall_length = 4,
    .waiting_calls = AARCH64_SYSTEM_CALLS,
    .callee_saved = 0x7ffU << 19,
    .branch_flags = 3 << 10,
    .stack_always_aligned = true,
    .tls_above = true,
    .signs_pointers = true,
    .address_tag_mask = (uint64_t)0xff << 56,
    .read_status = read_status,
    .signal_frame_size = sizeof(struct aarch64_context),
    .read_signal_frame = read_signal_frame,
    .is_noncanonical = is_noncanonical,
    .shortest_call = 4,
    .longest_call = 4,
    .instructions = &AARCH64_INSTRUCTIONS,
};
