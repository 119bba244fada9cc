#include "net/url.h"

#include "base/text.h"

#include <ctype.h>
#include <strings.h>

bool is_url(const char *text)
{
    size_t scheme = strspn(text, ASCII_LETTERS DECIMAL_DIGITS "+");
    return scheme && !strncmp(text + scheme, "://", 3);
}

bool is_web_url(const char *text)
{
    return text && (!strncasecmp(text, "http://", strlen("http://")) ||
                    !strncasecmp(text, "https://", strlen("https://")));
}

bool is_bucket_url(const char *text)
{
    return text_starts_with(text, "az://") || text_starts_with(text, "s3://");
}

/* libcurl's own encoder cannot keep slashes, and signatures depend on the exact spelling. */
const char *url_encode(struct arena *arena, const char *text, const char *kept)
{
    char *encoded = arena_allocate(arena, strlen(text) + 1, 3), *out = encoded;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if ((*at < 0x80 && isalnum(*at)) || strchr("-._~", *at) || strchr(kept, *at))
            *out++ = (char)*at;
        else
            out += snprintf(out, 4, "%%%02X", *at);
    }
    return encoded;
}

const char *url_decode(struct arena *arena, const char *text, size_t length)
{
    char *decoded = arena_copy_span(arena, text, length), *out = decoded;
    for (const char *at = decoded; *at; at++) {
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            *out++ = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            *out++ = *at;
        }
    }
    *out = '\0';
    return decoded;
}

static const char *authority_of(const char *url)
{
    return is_url(url) ? strstr(url, "://") + 3 : url;
}

/* "user:pass/word@host" starts like a host with a port, but one that is no number. */
static bool has_false_port(const char *host)
{
    const char *colon = host + (*host == '[' ? strcspn(host, "]") : 0);
    colon += strcspn(colon, ":/?#");
    return *colon == ':' && strspn(colon + 1, DECIMAL_DIGITS) != strcspn(colon + 1, "/?#");
}

static const char *past_user(const char *authority)
{
    const char *at_sign = memrchr(authority, '@', strcspn(authority, "/?"));
    return at_sign ? at_sign + 1 : authority;
}

const char *url_without_secrets(struct arena *arena, const char *url)
{
    const char *authority = authority_of(url), *host = past_user(authority);
    if (is_url(url) && has_false_port(host) && strchr(host, '@'))
        host = past_user(strchr(host, '@'));
    return arena_format(arena, "%.*s%.*s", (int)(authority - url), url, (int)strcspn(host, "?#"), host);
}

const char *url_origin(struct arena *arena, const char *url)
{
    const char *authority = authority_of(url);
    return arena_copy_span(arena, url, authority - url + strcspn(authority, "/?#"));
}

const char *url_host(struct arena *arena, const char *url)
{
    const char *host = past_user(authority_of(url_origin(arena, url)));
    size_t length = *host == '[' && strchr(host, ']') ? strcspn(host, "]") + 1 : strcspn(host, ":");
    return text_lower(arena_copy_span(arena, host, length));
}

const char *url_without_final_slash(struct arena *arena, const char *url)
{
    size_t length = strlen(url);
    while (length && url[length - 1] == '/')
        length--;
    return arena_copy_span(arena, url, length);
}
