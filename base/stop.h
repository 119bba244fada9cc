/* Stopping cleanly. Every wait in this layer is short, and ends when a stop has been asked for. */
#pragma once

#include "base/common.h"

/* From now on SIGTERM and SIGINT ask for a stop; a second one of a kind ends the process. */
void stop_on_signals(void);
bool stop_requested(void);
/* False if a stop has been asked for, before or during the pause. */
bool stop_or_sleep(int64_t duration);
