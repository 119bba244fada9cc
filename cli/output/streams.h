/* The standard streams, when they are closed or full. */
#pragma once

#include "base/common.h"

/* Keeps a closed stdin, stdout or stderr closed to reads and writes, and its number taken: a file or a socket
 * that got it would have our output written into it. */
void hold_closed_streams(void);
/* Whether all of stdout has been written so far. */
bool flush_output(void);
/* The same, and it says why not, unless the reader has simply gone, as `head` does. */
bool finish_output(void);
