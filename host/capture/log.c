#include "host/capture/log.h"

#include "base/system/file.h"

#include <fcntl.h>
#include <unistd.h>

static bool is_closed(int fd)
{
    return fcntl(fd, F_GETFD) < 0;
}

/* A new descriptor is the lowest that is free. */
void capture_open_outputs(const char *folder)
{
    GUARD(free) char *log = must_format("%s/" CAPTURE_LOG, folder);
    GUARD(free) char *older = must_format("%s.1", log);
    struct stat status;
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (!is_closed(fd))
            continue;
        if (fd == STDERR_FILENO && folder_create(folder, NULL)) {
            if (!stat(log, &status) && (uint64_t)status.st_size > MIB)
                rename(log, older);
            open(log, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0640);
        }
        if (is_closed(fd))
            open("/dev/null", O_RDWR);
    }
}
