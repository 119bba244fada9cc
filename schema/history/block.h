/* A history as bytes, without loss. It is made of columns of integers. A column holds the differences of its
 * values, or the differences of those, with runs of zeros counted: so a flat counter takes a few bytes an
 * hour, and a busy one only what is noise.
 *
 * First come the count of moments, that of boot ids, their text, and the columns of boot, of time, and of
 * time less the monotonic clock. Then each series has its number less the last one's, its form, and the
 * column of its values, scaled by a power of ten. One that lacks some moments has its count of points before
 * that column, and the column of their moments after it. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "schema/history/history.h"

#define BLOCK_MOST_BYTES (128 * MIB)

/* Appends a settled history. */
void block_write(const struct history *history, struct buffer *block);
/* Adds what the request asks for, but for its host, to a history, which is then to be settled. */
MUST_CHECK bool block_read(struct series_table *table, struct cursor block,
                           const struct history_request *request, struct history *history,
                           struct error *error);
