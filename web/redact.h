/* What --redact hides. A bad pointer is often a piece of the program's data, so every address past 0xffff
 * goes; smaller numbers are offsets, and say nothing. For users' SQL, see schema/user_sql_cell.h. */
#pragma once

#include "base/arena.h"

#include <jansson.h>

/* A copy with an ellipsis in place of the digits of each such address. */
const char *redact_text(struct arena *arena, const char *text);
/* Takes the message, the words of memory and such addresses out of a record's JSON. */
void redact_record(json_t *record);
