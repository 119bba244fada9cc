/* `symbols push`: the binaries and debug files under some paths. */
#pragma once

#include "ci/binaries.h"

/* Hears of a path that cannot be read, a named file that gives no binary, and a binary without a build id,
 * which is `fatal` only if it was named. */
typedef void release_failure(void *context, const char *path, const char *reason, bool fatal);

/* Offers each, and those in packages. Other files in a folder are passed over. */
void release_offer(struct binaries *binaries, const text_list *paths, release_failure *fail);
