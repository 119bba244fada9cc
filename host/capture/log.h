/* Where a capture's messages go when it has no standard error, as under the kernel. */
#pragma once

/* In the folder of cores. Past 1 MiB it is renamed, and another begins. */
#define CAPTURE_LOG "capture.log"

/* The kernel starts a handler with no standard output or error, so that the first files it opened would get
 * its messages. This gives it /dev/null and the folder's log in their place. Call it before anything else. */
void capture_open_outputs(const char *folder);
