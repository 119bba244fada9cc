/* The names of signals and of their codes. */
#pragma once

#include "analyzer/arch/arch.h"
#include "base/arena.h"

const char *signal_name(struct arena *arena, int number);
/* NULL if the code is unknown; its number if it has no name. */
const char *signal_code_name(struct arena *arena, const struct signal_info *info);
/* The name, or else the number, of the system call that seccomp refused; NULL for any other signal. */
const char *refused_call_name(struct arena *arena, const struct signal_info *signal);
