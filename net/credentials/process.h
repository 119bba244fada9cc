/* Runs the command that an AWS profile names as its `credential_process`. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends what the command prints. Its stderr is dropped, and no error quotes it: either may hold a secret.
 */
MUST_CHECK bool credential_process_run(const char *command, struct buffer *output, struct error *error);
