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
    bool has_instruction, sender_is_unknown;

    /* Once crash_explain_access has run. */
    const struct memory_operand *operand; /* the one that faulted, or NULL */
    bool misaligned_operand;

    /* Once crash_find_culprit has named one: the `offset` and the `function` of its frame. */
    uint64_t culprit_offset;
    const char *culprit_function;

    size_t variables_left; /* how many more the record may get */
};

static inline uint64_t crash_sp(const struct crash *crash)
{
    return crash->registers.value[crash->process->arch->sp];
}

/* The steps, in the order in which they run. */
void crash_find_fault(struct crash *crash);        /* fault/original.c */
void crash_find_cpu(struct crash *crash);          /* cpu.c */
void crash_read_environment(struct crash *crash);  /* environment.c */
void crash_explain_access(struct crash *crash);    /* fault/access.c */
void crash_check_possible(struct crash *crash);    /* fault/impossible.c */
void crash_find_bit_flip(struct crash *crash);     /* fault/bit_flip.c */
void crash_find_culprit(struct crash *crash);      /* fault/culprit.c */
void crash_find_poison(struct crash *crash);       /* fault/poison.c */
void crash_find_exception(struct crash *crash);    /* exception.c */
void crash_find_race(struct crash *crash);         /* returns/race.c */
void crash_name_returner(struct crash *crash);     /* returns/returner.c */
void crash_find_slip(struct crash *crash);         /* returns/slip.c */
void crash_find_message(struct crash *crash);      /* message.c */
void crash_describe_red_zone(struct crash *crash); /* returns/red_zone.c */
/* Asks the second unwinder where our chain is incomplete, or always if `cross_check`; then folds the walk and
 * fills record.frames. */
void crash_describe_stack(struct crash *crash, bool cross_check); /* stack.c */
void crash_find_noreturn(struct crash *crash);                    /* noreturn.c */
/* Of a crash that may be a hang, or with `all` of any. */
void crash_describe_threads(struct crash *crash, bool all); /* threads/describe.c */
/* It comes last, when every module that a stack enters is known. */
void crash_describe_modules(struct crash *crash); /* modules.c */

/* Folds a thread's walk, and appends its frames with their names. */
void crash_add_frames(struct crash *crash, const struct thread *thread, struct walk *walk,
                      frame_list *frames);
/* Finds the culprit's function among record.frames. */
void crash_place_culprit(struct crash *crash);

/* "module+0x1234". */
const char *crash_module_offset(struct crash *crash, const struct module *module, uint64_t address);
/* "function", or the module and offset of its start or, failing that, of the address; NULL outside any
 * module. */
const char *crash_function_name(struct crash *crash, uint64_t address);

/* The same steps' needs, for a specimen: each appends the memory that it would read, judging by the core
 * alone. */
void cpu_memory(struct process *process, range_list *memory);
void exception_memory(struct process *process, const struct registers *registers, range_list *memory);
void message_memory(struct process *process, uint64_t sp, range_list *memory);
/* The last 128 KiB of the arguments and the environment: all of them that is read. */
struct region environment_within_reach(const struct process *process);
/* Whether an entry ("NAME=value") is one of the few that are read, and so kept in specimens. */
bool environment_is_read(const char *entry);
