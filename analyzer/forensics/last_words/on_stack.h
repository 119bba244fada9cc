/* A fatal log line that the frames of a dying thread hold, or point at. Logging libraries and allocators
 * format their last line and then abort, so it is found by how it starts, without symbols. */
#pragma once

#include "analyzer/process/memory.h"

struct last_words {
    uint64_t text; /* 0 if there are none */
    /* What a specimen must keep: the word that points at the line, unless the stack holds it, and the line.
     */
    struct range pointer, line;
};

struct last_words last_words_on_stack(struct process *process, uint64_t sp);

/* The offset of the text in "F20260301 10:00:00.000000  4711 file.cc:12] text", as glog, Abseil and Folly
 * write a fatal line; 0 for any other. */
size_t fatal_line_prefix(const char *line);

/* The address of a string on the stack that starts as a printf format does, or 0. */
uint64_t formatted_on_stack(struct process *process, uint64_t sp, const char *format);
