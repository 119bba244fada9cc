/* An inventory and a profile from a file. */
#include "fuzz.h"

#include "epidemiology/inventory/inventory.h"
#include "epidemiology/profile/samples.h"

static bool check_sample(const struct profile_sample *sample, void *context, struct error *error)
{
    (void)context, (void)error;
    if (!sample->command || sample->stack->frames.count > MOST_SAMPLE_FRAMES)
        abort();
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = as_file(data, size);
    struct error error = {0};
    GUARD(inventory_free)
    struct inventory *inventory = inventory_read(&(text_list){(const char *[]){path}, 1}, &error);
    if (!inventory && !*error.message)
        abort();
    error.message[0] = '\0';
    if (!read_samples(path, check_sample, NULL, &error) && !*error.message)
        abort();
    return 0;
}
