/* Deadlines for connections. libmicrohttpd times out only one that is silent, which a byte now and then
 * defeats, and it cannot answer a request before the body's end. */
#pragma once

#include "base/common.h"

enum { MOST_CONNECTIONS = 1000, LEAST_BYTES_A_SECOND = 1024 };

struct watchdog;
/* Past its deadline a connection is shut, after a refusal has been written to it if it is `plain`, not TLS.
 */
struct watchdog *watchdog_new(int64_t timeout, bool plain);
void watchdog_free(struct watchdog *watchdog);
void watchdog_sweep(struct watchdog *watchdog);
size_t watchdog_count(struct watchdog *watchdog);

struct watch;
/* Remove it before the descriptor is closed. */
struct watch *watch_add(struct watchdog *watchdog, int fd);
void watch_remove(struct watch *watch);

enum stage {
    STAGE_IDLE,    /* the timeout for a request to begin */
    STAGE_HEADERS, /* the timeout for them all */
    STAGE_BODY,    /* no pause of the timeout's length, and LEAST_BYTES_A_SECOND on average */
    STAGE_WORK,    /* no deadline */
    STAGE_ANSWER,  /* the timeout, and time for `bytes` at the least rate */
    STAGE_REFUSED, /* a moment for the body to end, so that the refusal can go the usual way */
};
/* `bytes` have arrived of the body, or are to be sent. */
void watch_enter(struct watch *watch, enum stage stage, uint64_t bytes);
void watch_refuse(struct watch *watch, unsigned status, const char *json);
