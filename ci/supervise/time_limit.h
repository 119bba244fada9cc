/* What is done to the processes under this one once the command has run for too long. */
#pragma once

#include "ci/supervise/deaths.h"
#include "ci/supervise/task.h"

/* Stops them and takes their cores, except of those that only wait for a child. Those that cannot be traced
 * are sent SIGABRT instead, for the kernel to write their cores, and are returned. */
task_list time_limit_take_cores(struct deaths *deaths, bool full, void (*warn)(const char *message));
/* Whether any of those is still alive. */
bool time_limit_awaits_cores(const task_list *aborted);
void time_limit_kill_tree(void);
