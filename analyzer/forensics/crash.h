/* The forensics. Each step reads the process and states facts in the record; the rules do the judging.
 * docs/forensics.md gives the reasoning. */
#pragma once

#include "analyzer/process/signal_frame.h"
#include "analyzer/unwind/walk.h"

struct crash {
    struct process *process;
    struct record *record;

    /* Of the original fault, once crash_find_fault has run. */
    struct registers registers;
    struct signal_info signal;
    struct walk walk;
    struct instruction instruction;
    bool has_instruction;

    /* Once crash_explain_access has run. */
    const struct memory_operand *operand; /* the one that faulted, or NULL */
    bool misaligned_operand;
};

static inline uint64_t crash_sp(const struct crash *crash)
{
    return crash->registers.value[crash->process->arch->sp];
}

/* In the order in which they run. */
void crash_find_fault(struct crash *crash);        /* fault.c */
void crash_explain_access(struct crash *crash);    /* access.c */
void crash_check_possible(struct crash *crash);    /* impossible.c */
void crash_find_bit_flip(struct crash *crash);     /* bit_flip.c */
void crash_find_exception(struct crash *crash);    /* exception.c */
void crash_find_race(struct crash *crash);         /* race.c */
void crash_name_returner(struct crash *crash);     /* residue.c */
void crash_find_slip(struct crash *crash);         /* slip.c */
void crash_find_message(struct crash *crash);      /* message.c */
void crash_describe_red_zone(struct crash *crash); /* red_zone.c */
void crash_find_place(struct crash *crash);        /* place.c */

/* "function", or "module+0x1234" of its start or, failing that, of the address; NULL outside any module. */
const char *crash_function_name(struct crash *crash, uint64_t address);

/* The same steps' needs, for a specimen: each appends the memory that it would read, judging by the core
 * alone. */
void exception_memory(struct process *process, const struct registers *registers, range_list *memory);
void message_memory(struct process *process, uint64_t sp, range_list *memory);
void place_memory(struct process *process, range_list *memory);
/* Whether an entry of the environment ("NAME=value") is one of the few that are read, and kept in specimens.
 */
bool place_uses_variable(const char *entry);
