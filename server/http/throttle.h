/* Slows down the guessing of tokens. A client's address may try THROTTLE_BURST wrong ones, and then one in
 * each THROTTLE_PACE. The same wrong token again costs nothing, so that a client with an old one does not
 * lock out the others behind its proxy. Any thread may call these. */
#pragma once

#include "base/time.h"

#include <sys/socket.h>

enum { THROTTLE_BURST = 20 };
#define THROTTLE_PACE (3 * SECOND)

struct throttle;
struct throttle *throttle_new(void);
void throttle_free(struct throttle *throttle);

/* Counts a token or a session that has been checked. Gives 0 if the client may learn the outcome, and
 * otherwise how long it must wait. That goes for a right one too, or the refusal would tell them apart. */
int64_t throttle_try(struct throttle *throttle, const struct sockaddr *client, const char *secret,
                     bool is_right, int64_t now);
