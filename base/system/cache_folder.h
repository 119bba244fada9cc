/* A folder of files that can be made again, which several processes may share. Each is
 * FOLDER/KEY.epicore/NAME. Past a limit, the least recently used go. */
#pragma once

#include "base/arena.h"

enum { CACHE_KEY_SIZE = 33 }; /* hex digits and a NUL */
/* For mkstemp: a file on its way in is FOLDER/CACHE_PARTIAL_NAME. */
#define CACHE_PARTIAL_NAME "epicore-partial-XXXXXX"

/* $XDG_CACHE_HOME/epicore/NAME, or the like. */
const char *cache_folder_default(struct arena *arena, const char *name);
/* Whether a file is still in the cache. Asking counts as a use. */
bool cache_folder_use(const char *path);
/* If `room` more bytes would not fit, frees a tenth more than they need, but of files that were last used
 * before `used_before`. Returns the bytes that are left. */
uint64_t cache_folder_make_room(const char *folder, uint64_t limit, uint64_t room, int64_t used_before);
