#include "server/http/mount.h"

#include "base/text.h"
#include "net/url.h"
#include "web/address.h"

#define IN_A_PATH ASCII_LETTERS DECIMAL_DIGITS "/-._~"

bool mount_url_is_valid(const char *url)
{
    GUARD(arena_release) struct arena arena = {0};
    if (!is_web_url(url) || strpbrk(url, "@ ?#") || !*url_host(&arena, url))
        return false;
    const char *path = url + strlen(url_origin(&arena, url));
    return !path[strspn(path, IN_A_PATH)] && !strstr(path, "//") && !strstr(path, "/.");
}

const char *mount_path(struct exchange *exchange)
{
    const char *url = exchange->server->url;
    return url ? url + strlen(url_origin(&exchange->arena, url)) : "";
}

void mount_strip(struct exchange *exchange)
{
    const char *mount = mount_path(exchange), *key;
    /* Under /crashes, a request for /crashes/ID is for the page of that name. */
    if (!*mount || !text_starts_with(exchange->path, mount) || page_at(mount, &key) != PAGE_PROBLEM ||
        text_equal(mount, "/api"))
        return;
    const char *rest = exchange->path + strlen(mount);
    if (!*rest || *rest == '/')
        exchange->path = *rest ? rest : "/";
}

/* Text in a page has its quotes escaped, so these can only be attributes. */
static bool ends_in_link_attribute(const char *page, const char *end)
{
    static const char *const NAMES[] = {"href", "src", "action"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        size_t length = strlen(NAMES[i]);
        if ((size_t)(end - page) >= length && !memcmp(end - length, NAMES[i], length))
            return true;
    }
    return false;
}

const char *mount_rewrite_page(struct exchange *exchange, const char *page, size_t *size)
{
    const char *mount = mount_path(exchange), *done = page, *end = page + *size;
    if (!*mount)
        return page;
    GUARD(buffer_release) struct buffer out = {.limit = SIZE_MAX / 2};
    for (const char *at; (at = memmem(done, (size_t)(end - done), "=\"/", 3)); done = at + 2) {
        buffer_append(&out, done, (size_t)(at + 2 - done));
        if (ends_in_link_attribute(page, at))
            buffer_append_text(&out, mount);
    }
    buffer_append(&out, done, (size_t)(end - done));
    *size = out.size;
    return arena_copy_span(&exchange->arena, buffer_text(&out), out.size);
}
