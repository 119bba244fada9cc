/* Questions about the process's code, at run-time addresses. They decide whether a word on the stack can be a
 * return address, and whose. */
#pragma once

#include "analyzer/process/memory.h"
#include "analyzer/unwind/shape.h"

/* The address of a memory operand, given the registers. */
bool code_operand_address(const struct process *process, const struct memory_operand *operand,
                          const struct registers *registers, uint64_t *address);
/* Where a call, a jump or a return goes, given the registers just before it. */
bool code_destination(struct process *process, const struct instruction *instruction,
                      const struct registers *registers, uint64_t *destination);

struct call_site {
    enum {
        SITE_NOT_CODE,
        SITE_NO_CALL,   /* code, but no call ends there */
        SITE_UNCHECKED, /* code that neither the core nor a binary holds */
        SITE_CALL,
    } kind;
    uint64_t address; /* of the call */
    uint64_t target;  /* of a direct call; else 0 */
    uint64_t slot;    /* where the call or its stub reads the callee's address; else 0 */
};
/* Whether a word can be a return address, as far as the code before it tells. */
static inline bool site_may_be_call(struct call_site site)
{
    return site.kind == SITE_CALL || site.kind == SITE_UNCHECKED;
}

/* The call that ends at a return address. */
struct call_site code_call_before(struct process *process, uint64_t return_address);
/* The function that it called, through the linkage table if need be; 0 if unknown. */
uint64_t code_callee(struct process *process, const struct call_site *site);

/* Of a function with more jumps out of it, only these are followed. */
enum { MOST_EXITS = 64 };

enum fit { FIT_NO, FIT_UNKNOWN, FIT_YES };
/* Whether a call can have led to the function around `pc`, directly or through tail calls. */
enum fit code_call_fits(struct process *process, const struct call_site *site, uint64_t pc);
/* The same for a function that is entered at `entry`. */
enum fit code_leads_to(struct process *process, uint64_t entry, uint64_t pc);

/* False only if the function surely returns by itself, and passes its frame to no other. */
bool code_makes_tail_calls(struct process *process, uint64_t function);

/* The start of the function around an address, or 0. */
uint64_t code_function_start(struct process *process, uint64_t address);
/* Its name, or NULL. */
const char *code_name(struct process *process, uint64_t address);
/* Its shape, or NULL; add `bias` to the addresses in it. */
const struct shape *code_shape(struct process *process, uint64_t address, uint64_t *bias);
const struct unwind_rule *code_rule(struct process *process, uint64_t address);
/* The CFA minus the stack pointer, as the code means it to be at an address; 0 if unknown. */
int64_t code_height(struct process *process, uint64_t address);
/* Whether this is where makecontext sends a function that returns, and so the root of its stack. */
bool code_starts_context(struct process *process, uint64_t address);
bool code_is_go(struct process *process, uint64_t address);
