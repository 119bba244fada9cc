/* gdb finds the libraries through the loader's list. The real one winds through the heap, where each link
 * would cost a remote core one more round trip, so a specimen gets a list that is made from the modules. */
#pragma once

#include "analyzer/process/process.h"

/* In the kernel's half, where no process has memory. */
#define MADE_LINKS_ADDRESS 0xffffffffff700000

/* The address of the loader's pointer to its first link; 0 if the modules are not known well enough to stand
 * in for the real list. */
uint64_t links_root(struct process *process);
/* Appends the memory at MADE_LINKS_ADDRESS. */
void links_make(const struct process *process, struct buffer *out);
