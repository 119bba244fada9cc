/* The child's side of an inquiry. */
#pragma once

#include "ingest/pool/protocol.h"

/* `body` is that of a MESSAGE_INQUIRY: a struct inquiry, and the texts of the database's path and of the SQL.
 * It sends one MESSAGE_FINISHED: a byte for the inquiry_outcome, then the answer or the error. */
void inquiry_answer(struct channel *channel, struct cursor *body);
