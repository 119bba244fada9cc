/* Linked into the sanitized epicore: the leaks that are a library's own. */
#include <sanitizer/lsan_interface.h>

/* libnats frees messages on a collector thread, which closing the library stops before its other threads. A
 * message that one of those drops in between is lost, as the process ends. The allocation does not tell
 * it from a message that epicore forgot, so this hides those too. */
const char *__lsan_default_suppressions(void)
{
    return "leak:natsMsg_create\n";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
