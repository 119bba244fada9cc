/* Gathers the cores that the kernel writes. Each is opened as it appears, so that it outlives the next core
 * of the same name and the removal of its folder; nothing is moved until the command has ended. */
#pragma once

#include "ingest/supervise/deaths.h"
#include "ingest/supervise/kernel/pattern.h"

struct gleaner;
/* Watches the route's folder, or else the working folder and the `more` folders, and all under them. */
struct gleaner *gleaner_new(const struct core_route *route, const text_list *more,
                            void (*warn)(const char *message), struct error *error);
void gleaner_free(struct gleaner *gleaner);

/* Call gleaner_step whenever this is readable. */
int gleaner_fd(const struct gleaner *gleaner);
void gleaner_step(struct gleaner *gleaner);

/* Moves the cores of the command's tree into the folder of `deaths`, and leaves those of others alone.
 * `mark` is an entry that the tree's environment has. */
void gleaner_finish(struct gleaner *gleaner, const char *mark, struct deaths *deaths);
