#include "schema/samples/sample.h"

#include "base/time.h"

#include <math.h>

#define LATEST_TIME (84006 * DAY) /* the year 2200 */

void sample_release(struct sample *sample)
{
    vector_release(&sample->metrics);
}

void sample_list_release(sample_list *samples)
{
    FOR_EACH (sample, samples)
        sample_release(sample);
    vector_release(samples);
}

static bool is_name(const char *text)
{
    return text && *text && strlen(text) <= SAMPLE_MOST_TEXT;
}

bool sample_check(const struct sample *sample, struct error *error)
{
    if (!is_name(sample->host))
        return failure(error, "a sample needs a 'host' of 1 to %d bytes", SAMPLE_MOST_TEXT);
    if (sample->time <= 0 || sample->time >= LATEST_TIME)
        return failure(error, "a sample needs a 'time' between 1970 and 2199");
    if (sample->boot_id && !is_name(sample->boot_id))
        return failure(error, "'boot_id' must have 1 to %d bytes", SAMPLE_MOST_TEXT);
    if (sample->monotonic.known && (sample->monotonic.value < 0 || sample->monotonic.value >= LATEST_TIME))
        return failure(error, "'monotonic' must be the seconds since the boot");
    if (sample->metrics.count > SAMPLE_MOST_METRICS)
        return failure(error, "more than %d metrics in one sample", SAMPLE_MOST_METRICS);
    FOR_EACH (metric, &sample->metrics) {
        if (!is_name(metric->name))
            return failure(error, "a metric's name must have 1 to %d bytes", SAMPLE_MOST_TEXT);
        if (!isfinite(metric->value))
            return failure(error, "%s is not a finite number", metric->name);
    }
    return true;
}
