/* Every command, in the order and the groups of `epicore --help`. Each group is a folder here, with a file
 * for each command. */
#pragma once

#include "cli/command.h"

struct command_group {
    const char *title;
    const struct command *const *commands; /* ends with NULL */
};

/* Ends with a NULL title. */
extern const struct command_group COMMAND_GROUPS[];

/* The command after `previous` (the first for NULL); NULL at the end. */
const struct command *command_next(const struct command *previous);

/* Whether the command's first word is `word`, as "import" is that of "import hosts". */
bool command_begins_with(const struct command *command, const char *word);
