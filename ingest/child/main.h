/* The process that reads cores. The program's main() hands over to it when its only argument is this. */
#pragma once

#include "ingest/pool/channel.h"

#define CHILD_ARGUMENT "--as-child"
/* Its exit status if it needs the sandbox, and cannot have it. */
enum { EXIT_UNCONFINED = 77 };

/* Answers a MESSAGE_INQUIRY, for the layer that sends them. */
typedef void inquiry_handler(struct channel *channel, struct cursor *body);

/* Gives the exit status. */
int child_main(inquiry_handler *answer_inquiry);
