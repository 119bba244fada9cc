/* Linked into the sanitized epicore: the reports that are a library's fault, or the sanitizer's. */
#include <sanitizer/asan_interface.h>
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

/* The sanitizer guesses the size of a loaded library's thread-local storage from its address. For some
 * addresses it guesses wrong, and the leak check then crashes. */
const char *__asan_default_options(void)
{
    return "intercept_tls_get_addr=0";
}
