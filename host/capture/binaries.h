/* Saves the program and the libraries of a crashed process, once for each build. They come from the process's
 * own mappings or root, so a container's files and replaced ones are found. */
#pragma once

#include "host/capture/dying.h"
#include "host/capture/program_folder.h"
#include "record/json.h"

struct binary_counts {
    int64_t saved, present, lacking;
};

/* `modules` is an extractor's. A file is taken only if it is ELF, and has the build id that the core gives.
 * Each that cannot be saved is named to `warn`. */
struct binary_counts binaries_save(struct program_folder *program_folder, const struct dying *dying,
                                   const json_t *modules, void (*warn)(const char *message));
