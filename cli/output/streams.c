#include "cli/output/streams.h"

#include "cli/output/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int output_errno;

/* A new descriptor is the lowest that is free. A program that we run finds it closed again. */
void hold_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

bool flush_output(void)
{
    flockfile(stdout);
    if (fflush(stdout))
        output_errno = errno;
    bool written = !ferror(stdout);
    funlockfile(stdout);
    return written;
}

bool finish_output(void)
{
    /* stdio keeps no cause for a write that failed along the way, so one more is tried. */
    if (ferror(stdout) && !output_errno)
        putchar('\n');
    if (flush_output())
        return true;
    if (output_errno != EPIPE)
        complain("cannot write the output: %s", strerror(output_errno ?: EIO));
    return false;
}
