/* Go's records of a goroutine (g) and of the thread that runs it (m). They are found from the core alone. */
#pragma once

#include "analyzer/runtimes/reader.h"

/* The start of struct g, which has not changed since Go 1.5. */
struct goroutine {
    struct region stack;
    uint64_t stack_guards[2], panic, defer, machine;
    uint64_t saved_sp, saved_pc, self; /* as of when it last left its stack */
};

/* The thread's record, by the g that Go's code keeps in a register. 0 unless these are registers of Go's. */
uint64_t go_machine_of(struct runtime_reader reader, const struct registers *registers);
/* The goroutine that a thread runs, whichever stack the thread is on. False if it runs none. */
bool go_current_goroutine(struct runtime_reader reader, uint64_t machine, struct goroutine *goroutine);

/* The value of the goroutine's latest panic, as Go prints it. False unless it is text or a number. */
bool go_panic_text(struct runtime_reader reader, const struct goroutine *goroutine,
                   char out[RUNTIME_TEXT_SIZE]);
