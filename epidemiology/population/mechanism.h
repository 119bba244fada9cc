/* What a crash's mechanism says of the hardware. */
#pragma once

#include <stdbool.h>

enum mechanism {
    MECHANISM_ENVIRONMENT, /* nothing: a watchdog, a full disk */
    MECHANISM_GAVE_UP,     /* little: a host that lacks memory or an instruction does this in many places */
    MECHANISM_CORRUPTION,  /* a wrong value, as most bugs and some faults leave */
    MECHANISM_SLIP,        /* this and the next two are hard for software to cause */
    MECHANISM_FLIP,
    MECHANISM_IMPOSSIBLE,
    MECHANISM_MACHINE_CHECK, /* the hardware reported it */
};

static inline bool mechanism_is_hardware(enum mechanism mechanism)
{
    return mechanism >= MECHANISM_SLIP && mechanism <= MECHANISM_IMPOSSIBLE;
}

/* `tags` is a JSON array, or NULL. `name` becomes the label, or the tag that points to hardware. */
enum mechanism mechanism_of(const char *label, const char *tags, const char **name);
