/* A task can have one tracer, and LeakSanitizer and debuggers want to be it. A seccomp filter holds their
 * ptrace calls until our tracer has stepped aside. */
#pragma once

#include "base/common.h"

#include <sys/types.h>

/* Puts the calling process and all its descendants under the filter, and gives the descriptor on which their
 * calls are heard. -1 before Linux 5.7, or under another such filter. */
int ptrace_filter_listen(void);

enum claim_kind { CLAIM_ATTACH, CLAIM_DETACH };
struct claim {
    uint64_t id;
    enum claim_kind kind;
    pid_t caller;
    pid_t target; /* as the caller's pid namespace knows it; 0 for the caller itself */
};

/* Once the descriptor is readable. False if the caller has gone away. */
MUST_CHECK bool ptrace_filter_hear(int listener, struct claim *claim);
/* Lets the call go on. */
void ptrace_filter_allow(int listener, uint64_t id);
