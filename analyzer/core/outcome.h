/* How a piece of work on an image ended. */
#pragma once

#include "analyzer/core/image.h"
#include "base/error.h"

enum outcome {
    OUTCOME_DONE,
    OUTCOME_NEEDS_BYTES, /* fetch what image_take_wanted gives, and call again */
    OUTCOME_NOT_A_CORE,  /* some other kind of file */
    OUTCOME_FAILED,      /* a damaged or unsupported core; `error` says which */
};

/* For `return outcome_failed(error, "...");`. */
#define outcome_failed(...) (error_set(__VA_ARGS__), OUTCOME_FAILED)

/* The outcome, unless a failed read or a missing page has made it void. */
enum outcome outcome_after_reading(const struct image *image, enum outcome outcome, struct error *error);
