/* Runs a command, and gets a core of each crash in its process tree. */
#pragma once

#include "ci/supervise/deaths.h"
#include "ci/supervise/launch.h"

struct supervision {
    const text_list *command;
    /* CAPTURE_AUTO takes the kernel's cores if they are sure to reach us, else traces. */
    enum core_capture capture;
    bool full;          /* the tracer writes whole cores, and not specimens */
    text_list watched;  /* more working folders, for a relative core_pattern */
    int64_t linger;     /* how long to wait for the processes that outlive the command */
    int64_t time_limit; /* at which the tree's cores are taken, and it is ended; or 0 */
    void (*warn)(const char *message);
};

struct ending {
    pid_t pid;
    int signal; /* that killed the command, or 0 */
    int status; /* as a shell gives it: 128 + the signal, and 126 or 127 if it could not be run */
    bool ran, timed_out;
};
/* As timeout(1) gives it. */
enum { STATUS_TIMED_OUT = 124 };

/* The signals that ask a program to end are passed on to the command. False, with nothing run, if the way of
 * capture that was asked for cannot work here. For a process with one thread and no other children. */
MUST_CHECK bool supervise(const struct supervision *supervision, struct deaths *deaths, struct ending *ending,
                          struct error *error);
