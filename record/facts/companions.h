/* The small files that describe a core from beside it, in a folder, a bucket or an archive alike: a sidecar
 * (CORE.json), core-dump-handler's JSON files, and the files of an ABRT folder. */
#pragma once

#include "record/facts/facts.h"

#define COMPANION_MOST_BYTES MIB

/* Appends the paths that the companions of the core at `path` would have, the weakest first. */
void companion_paths(struct arena *arena, const char *path, text_list *paths);
/* Whether a file of this name could be some core's companion. */
bool companion_possible(const char *path);

/* Adds what a companion says; `text` has a NUL after its `size` bytes. A faulty sidecar is an error, though
 * its sound keys are still taken. A collector's files give what they can. */
MUST_CHECK bool companion_read(struct facts *facts, const char *path, const char *text, size_t size,
                               struct error *error);
