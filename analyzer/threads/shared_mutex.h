/* libc++ builds std::shared_mutex from condition variables, and records no owner. So a wait for one is told
 * by the stack, and its writer by the code: a thread holds it if every way to where it stands has locked it.
 */
#pragma once

#include "analyzer/threads/graph.h"

/* Corrects the waits of a graph that has been read, and is not solved yet. */
void shared_mutex_find_waits(struct process *process, struct wait_graph *graph);
