/* The samples in a profile's text. */
#pragma once

#include "base/error.h"
#include "record/record.h"

enum { MOST_SAMPLE_FRAMES = 64 };

struct profile_sample {
    struct record *stack; /* only its frames, innermost first: their function and module */
    const char *command;  /* perf's name for the thread, or a folded stack's outermost frame */
    const char *program;  /* the executable in which a frame lies, or NULL */
    double weight;
    bool in_kernel;
};

typedef bool sample_visitor(const struct profile_sample *sample, void *context, struct error *error);

/* "-" is stdin. An error names the file and the line. */
MUST_CHECK bool read_samples(const char *path, sample_visitor *visit, void *context, struct error *error);
