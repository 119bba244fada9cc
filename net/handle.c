#include "net/handle.h"

#include "base/system/environment.h"

#include <pthread.h>

static void start_once(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

/* It is never cleaned up, since another thread may be using it. */
static void start_libcurl(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_once);
}

static void *started(void *handle)
{
    if (!handle) {
        fputs("epicore: cannot start libcurl\n", stderr);
        _Exit(EXIT_OUT_OF_MEMORY);
    }
    return handle;
}

static void set_trust(CURL *easy, const char *authorities)
{
    GUARD(arena_release) struct arena arena = {0};
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* With a folder of authorities beside the bundle, libcurl parses the bundle anew for each connection. */
    char *bundle = NULL;
    if (!curl_easy_getinfo(easy, CURLINFO_CAINFO, &bundle) && bundle)
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
#endif
    authorities = authorities ?: setting(&arena, "CURL_CA_BUNDLE", "SSL_CERT_FILE", NULL);
    if (authorities)
        curl_easy_setopt(easy, CURLOPT_CAINFO, authorities);
}

CURL *easy_handle_new(const char *authorities)
{
    start_libcurl();
    CURL *easy = started(curl_easy_init());
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* A request that is given up must not wait for a name server that is silent. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "epicore/" EPICORE_VERSION);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* A proxy's answer to CONNECT must not pass for the server's. */
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    /* Under HTTP/2, libcurl buffers without bound for a transfer that is paused. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    set_trust(easy, authorities);
    return easy;
}

CURLM *multi_handle_new(void)
{
    start_libcurl();
    return started(curl_multi_init());
}

static sigset_t only_sigpipe(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    return set;
}

sigset_t sigpipe_hold(void)
{
    sigset_t sigpipe = only_sigpipe(), usual;
    pthread_sigmask(SIG_BLOCK, &sigpipe, &usual);
    return usual;
}

void sigpipe_release(const sigset_t *usual)
{
    sigset_t sigpipe = only_sigpipe();
    if (sigismember(usual, SIGPIPE))
        return;
    sigtimedwait(&sigpipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_UNBLOCK, &sigpipe, NULL);
}
