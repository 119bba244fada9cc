/* Preloaded, it fills the disk. The file $FULL_DISK holds two numbers: how many more writes to regular files
 * succeed, and how many have been refused. A test may change them while the program runs. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    atomic_long left, refused;
} * disk;

__attribute__((constructor)) static void attach(void)
{
    int fd = open(getenv("FULL_DISK"), O_RDWR);
    disk = mmap(NULL, sizeof *disk, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
}

/* The service's health file is rewritten in place, which takes no room. */
static int is_refused(int fd, size_t size)
{
    struct stat status;
    if (fd <= STDERR_FILENO || fstat(fd, &status) || !S_ISREG(status.st_mode))
        return 0;
    if ((size == 16384 && status.st_size == 16384) || disk->left-- > 0)
        return 0;
    disk->refused++;
    errno = ENOSPC;
    return 1;
}

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc uses reserved names
ssize_t write(int fd, const void *bytes, size_t size)
{
    return is_refused(fd, size) ? -1 : REAL(write)(fd, bytes, size);
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    return is_refused(fd, size) ? -1 : REAL(pwrite)(fd, bytes, size, offset);
}

ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset)
{
    return is_refused(fd, size) ? -1 : REAL(pwrite64)(fd, bytes, size, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
