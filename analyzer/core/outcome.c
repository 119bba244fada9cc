#include "analyzer/core/outcome.h"

enum outcome outcome_after_reading(const struct image *image, enum outcome outcome, struct error *error)
{
    if (image_read_error(image))
        return outcome_failed(error, "cannot read the core: %s", strerror(image_read_error(image)));
    return image_incomplete(image) ? OUTCOME_NEEDS_BYTES : outcome;
}
