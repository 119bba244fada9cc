/* Gathers the cores that the kernel writes. Each is opened as it appears, so that it outlives the next core
 * of the same name and the removal of its folder; nothing is moved until the command has ended. */
#pragma once

#include "ci/supervise/deaths.h"
#include "host/core_pattern.h"

struct watcher;
/* Watches the route's folder, or else the working folder and the `more` folders, and all under them. */
struct watcher *watcher_new(const struct core_route *route, const text_list *more,
                            void (*warn)(const char *message), struct error *error);
void watcher_free(struct watcher *watcher);

/* Call watcher_step whenever this is readable. */
int watcher_fd(const struct watcher *watcher);
void watcher_step(struct watcher *watcher);

/* Moves the cores of the command's tree into the folder of `deaths`, and leaves those of others alone.
 * `mark` is an entry that the tree's environment has. */
void watcher_finish(struct watcher *watcher, const char *mark, struct deaths *deaths);
