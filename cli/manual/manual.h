/* The man page and the shell's completion, made from the table of commands so that they cannot drift from it.
 * `epicore --generate man|bash` prints them, and installing runs that. */
#pragma once

#include "cli/command.h"

/* `commands` ends with NULL. */
void print_man_page(const struct command *const *commands);
void print_bash_completion(const struct command *const *commands);
