/* Spelling URLs. Every result lives in the arena. */
#pragma once

#include "base/arena.h"

/* Whether the text starts with a scheme and "://". */
bool is_url(const char *text);
/* http:// or https://, in either case. False for NULL. */
bool is_web_url(const char *text);
/* az:// or s3://. */
bool is_bucket_url(const char *text);
/* Percent-encodes all but letters, digits, "-._~" and the characters of `kept`. */
const char *url_encode(struct arena *arena, const char *text, const char *kept);
const char *url_decode(struct arena *arena, const char *text, size_t length);
/* Without the user, the password, the query and the fragment, any of which can be a credential. */
const char *url_without_secrets(struct arena *arena, const char *url);
/* The scheme and the authority, with no slash after them. */
const char *url_origin(struct arena *arena, const char *url);
/* In lower case, without the user and the port. An IPv6 address keeps its brackets. */
const char *url_host(struct arena *arena, const char *url);
const char *url_without_final_slash(struct arena *arena, const char *url);
