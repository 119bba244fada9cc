/* A code object's table of lines, whose format changed in 3.10 and again in 3.11. */
#pragma once

#include "base/cursor.h"

/* The line of the instruction `offset` bytes into the code; 0 if it has none. */
int python_line(int minor, struct cursor *table, int first_line, uint64_t offset);
