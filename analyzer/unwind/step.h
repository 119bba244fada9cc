/* One step from a frame to its caller by call frame information, checked against the code. */
#pragma once

#include "analyzer/unwind/code.h"
#include "record/choices.h"

/* A frame's registers, as far as they are known. */
struct position {
    struct registers registers;
    bool interrupted; /* the pc is the next instruction, and not a return address */
    bool sp_is_exact;
    enum trust trust;
};

/* An address inside the frame's current instruction. */
static inline uint64_t position_pc(const struct position *position)
{
    return position->registers.pc - !position->interrupted;
}

static inline uint64_t position_sp(const struct process *process, const struct position *position)
{
    return position->registers.value[process->arch->sp];
}

/* The caller's position, had its return address been found with `sp` above it. Other registers carry over. */
struct position position_above(const struct process *process, const struct position *callee,
                               uint64_t return_address, uint64_t sp, enum trust trust);

bool cfa_by_rule(struct process *process, const struct position *frame, const struct unwind_rule *rule,
                 uint64_t *cfa);

/* A stack pointer that was not where the code had put it. */
struct slip {
    int bytes;   /* -8: too low; 0: no slip */
    uint64_t pc; /* inside the function that it happened in, or 0 */
    enum slip_evidence evidence;
};

enum step_result {
    STEP_TAKEN,
    STEP_ROOT, /* this frame is the thread's first */
    STEP_NO_RULE,
    STEP_UNKNOWN, /* the memory is not in the core */
    STEP_DAMAGED, /* the return slot holds no return address; the caller's sp and registers may be right */
};
enum step_result step_by_rule(struct process *process, const struct position *frame, struct position *caller,
                              struct slip *slip);

/* How far call frame information bears a position out: the number of sound frames above it, up to
 * CHAIN_SOUND, or CHAIN_REFUTED. If `slot` is not 0, a chain that does not read it is refuted too. */
enum { CHAIN_REFUTED = -1, CHAIN_LIKELY = 2, CHAIN_SOUND = 6 };
int chain_support(struct process *process, const struct position *position, uint64_t slot);

/* Follows the frame pointer. False unless it points at a frame record above the stack pointer. */
bool step_by_frame_pointer(struct process *process, const struct position *frame, struct position *caller);
