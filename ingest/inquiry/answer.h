/* The child's side of an inquiry. */
#pragma once

#include "ingest/pool/protocol.h"

/* `body` is that of a MESSAGE_INQUIRY. It sends one message: MESSAGE_FINISHED with the answer's bytes, or
 * MESSAGE_FAILURE with the reason's. */
void inquiry_answer(struct channel *channel, struct cursor *body);
