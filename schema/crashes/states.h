/* The triage state of a cluster. The store, JSON and addresses spell it by its name. */
#pragma once

#include "base/text.h"

enum cluster_state { STATE_OPEN, STATE_REGRESSED, STATE_RESOLVED, STATE_IGNORED, STATE_COUNT };

static inline const char *cluster_state_name(enum cluster_state state)
{
    static const char *const NAMES[STATE_COUNT] = {"open", "regressed", "resolved", "ignored"};
    return NAMES[state];
}

/* STATE_COUNT for any other text, and for NULL. */
static inline enum cluster_state cluster_state_named(const char *name)
{
    enum cluster_state state = STATE_OPEN;
    while (state < STATE_COUNT && !text_equal(name, cluster_state_name(state)))
        state++;
    return state;
}
