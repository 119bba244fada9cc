/* The flags that say where the user's source code is. */
#pragma once

#include "cli/command.h"
#include "ingest/source_code.h"

// clang-format off
#define SOURCE_CODE_FLAGS \
    {"source", "DIR", "a folder of source code, to show the lines around each frame; repeatable"}, \
    {"source-url", "URL", "link frames to the repository, by a URL with {commit}, {path} and {line}; " \
                          "PREFIX=URL is for the files under one folder; repeatable"}
// clang-format on

/* Prints a usage error and returns false on a bad value. The lists live in the arena. */
MUST_CHECK bool flag_source_code(const struct invocation *call, struct arena *arena,
                                 struct source_code_options *options);
/* Adds the source to a record that is about to be printed, asking debuginfod for what is not at hand. */
void source_code_for_terminal(struct source_code_options options, struct record *record);
