/* The record in a compact form, for pipes between processes of one build. It follows the field tables, so
 * it changes with them: never store it. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "record/record.h"

/* Appends; check `out->overflowed`. */
void record_pack(const struct record *record, struct buffer *out);
/* NULL if the bytes are not a packed record. */
struct record *record_unpack(struct cursor *in);
