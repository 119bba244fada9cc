/* The frames that the kernel pushes for signal handlers, and which signal each stands for. */
#pragma once

#include "analyzer/process/memory.h"

/* How far under the stack pointer a frame can lie: the red zone, the largest FPU state and the frame. */
#define SIGNAL_FRAME_REACH (16 * KIB)

/* False unless the kernel wrote a signal frame at `address`. */
bool signal_frame_at(struct process *process, uint64_t address, struct signal_frame *frame);
/* The first frame in a range, lowest first. Start again from its address plus one for the next. */
bool signal_frame_find(struct process *process, struct region range, struct signal_frame *frame);

/* The signal that a frame was pushed for; its number is 0 where the frame does not tell. */
struct signal_info signal_frame_cause(struct process *process, const struct signal_frame *frame);

/* The signal that these registers had just sent to their own process with kill or tgkill, or 0. */
int signal_just_raised(const struct process *process, const struct registers *registers);
/* Whether a signal dumps core unless it is handled. */
bool signal_is_fatal(int number);
/* Whether it reports that an instruction failed, and not that someone sent it. */
bool signal_is_fault(const struct signal_info *info);

/* Whether it may be a watchdog's or a person's, or is none at all, so that the thread that took it says
 * little. */
bool signal_may_end_hang(const struct signal_info *info);
