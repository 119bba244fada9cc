/* A history as bytes, without loss. It is a list of columns of integers, each kept as its differences or as
 * theirs, with runs of zeros counted: a flat counter takes a few bytes an hour, and a busy one only what is
 * noise.
 *
 *     the count of moments; that of boot ids, and their text; the columns of boot, time, and time less
 * monotonic; then for each series: its number less the last one's, its form, the column of its values, scaled
 * by a power of ten, and if it lacks some moments, the count and the column of those that it has
 */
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
