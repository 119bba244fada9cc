/* For AddressSanitizer.
 * usage: buffer_test overflow|leak|clean */
#include <stdlib.h>
#include <string.h>

static char *volatile held;

__attribute__((noinline)) static void terminate_buffer(char *buffer, size_t size)
{
    buffer[size] = '\0';
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "clean";
    for (int i = 0; i < 10; i++) {
        held = malloc(16);
        terminate_buffer(held, strcmp(mode, "overflow") ? 15 : 16);
        if (strcmp(mode, "leak"))
            free(held);
    }
    return 0;
}
