#include "schema/samples/devices.h"

#include "base/buffer.h"

#include <fnmatch.h>

static const char *const GUEST_ENDS[] = {
    "veth*", "cali*", "lxc*", "azv*", "eni???????????", "gke*", "tap*", "vnet*", "br-????????????", "ifb*"};

bool device_is_guest_end(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(GUEST_ENDS); i++)
        if (!fnmatch(GUEST_ENDS[i], name, 0))
            return true;
    return false;
}

const char *guest_ends_expression(struct arena *arena)
{
    GUARD(buffer_release) struct buffer expression = {.limit = KIB};
    for (size_t i = 0; i < COUNT_OF(GUEST_ENDS); i++) {
        buffer_append_text(&expression, i ? "|" : "");
        for (const char *at = GUEST_ENDS[i]; *at; at++) {
            if (*at == '*')
                buffer_append_text(&expression, ".*");
            else
                buffer_append(&expression, *at == '?' ? "." : at, 1);
        }
    }
    return arena_copy(arena, buffer_text(&expression));
}
