/* `symbols push`: the binaries and debug files under some paths. */
#pragma once

#include "ci/binaries.h"

/* Offers each. Other files in a folder are passed over. `fail` hears of a path that cannot be read, a named
 * file that is no binary, and a binary without a build id, which is `fatal` only if it was named. */
void release_offer(struct binaries *binaries, const text_list *paths,
                   void (*fail)(void *context, const char *path, const char *reason, bool fatal));
