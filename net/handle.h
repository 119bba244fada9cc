/* libcurl's handles, with the settings that every request shares. The first one starts libcurl. */
#pragma once

#include "base/common.h"

#include <curl/curl.h>
#include <signal.h>

/* `authorities` is a file of the certificates to trust; NULL for $CURL_CA_BUNDLE, $SSL_CERT_FILE or the
 * system's. */
CURL *easy_handle_new(const char *authorities);
CURLM *multi_handle_new(void);

/* A TLS library may write to a socket that has closed. libcurl's own guard against SIGPIPE changes the whole
 * process, and costs system calls for each request in flight, so the handles have it off. Instead, call into
 * a multi handle only under `GUARD(sigpipe_release) sigset_t usual = sigpipe_hold();`. */
sigset_t sigpipe_hold(void);
void sigpipe_release(const sigset_t *usual);
#define sigpipe_release_guard sigpipe_release
