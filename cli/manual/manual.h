/* The help, the man page and the shell's completion, on stdout. All are made from the commands themselves, so
 * that they cannot drift from them. `epicore --generate man|bash` prints the last two, and installing runs
 * that. */
#pragma once

#include "cli/command.h"

/* All the commands, or with a `family` such as "import" only those. */
void print_command_list(FILE *stream, const char *family);
void print_help(const struct command *command);
/* What follows "epicore NAME" in the usage line. The caller frees it. */
char *command_synopsis(const struct command *command);

void print_man_page(void);
void print_bash_completion(void);
