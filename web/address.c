#include "web/address.h"

#include "base/encoding.h"
#include "base/text.h"
#include "net/url.h"

#include <ctype.h>

enum { LONGEST_PLAIN_KEY = 80, LONGEST_STEM = 40, NAME_HASH_DIGITS = 16 };

static const struct {
    const char *path, *file; /* how they start */
} PLACES[PAGE_PROBLEM] = {
    [PAGE_OVERVIEW] = {"/", "index"},
    [PAGE_CLUSTERS] = {"/clusters", "clusters"},
    [PAGE_HOSTS] = {"/hosts", "hosts"},
    [PAGE_LABELS] = {"/labels", "labels"},
    [PAGE_CRASHES] = {"/crashes", "crashes"},
    [PAGE_GAPS] = {"/gaps", "gaps"},
    [PAGE_CLUSTER] = {"/clusters/", "cluster-"},
    [PAGE_HOST] = {"/hosts/", "host-"},
    [PAGE_LABEL] = {"/labels/", "label-"},
    [PAGE_CRASH] = {"/crashes/", "crash-"},
    [PAGE_SEARCH] = {"/search", "search"},
    [PAGE_CONSOLE] = {"/sql", "sql"},
    [PAGE_STUDY] = {"/study", "study"},
    [PAGE_RELEASES] = {"/releases", "releases"},
    [PAGE_SIGN_IN] = {"/sign-in", "sign-in"},
};

static const char *safe_stem(struct arena *arena, const char *key)
{
    static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyz0123456789._-";
    size_t length = strlen(key);
    if (length <= LONGEST_PLAIN_KEY && !key[strspn(key, PLAIN)])
        return key;
    char hash[SHA256_TEXT_SIZE], *stem = arena_copy_span(arena, key, MIN(length, LONGEST_STEM));
    for (char *at = stem; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)tolower((unsigned char)*at) : '-';
    return arena_format(arena, "%s~%.*s", stem, NAME_HASH_DIGITS, sha256_hex(key, length, hash));
}

const char *page_name(struct arena *arena, enum page_kind kind, const char *key)
{
    return arena_format(arena, "%s%s.html", PLACES[kind].file, key ? safe_stem(arena, key) : "");
}

const char *page_prologue(struct arena *arena, const char *name)
{
    return arena_format(arena, "<!doctype html>\n<html lang=\"en\" data-epicore-page=\"%s\">\n", name);
}

/* Colons stay, so that times and C++ names can be read in an address. */
static const char *escaped(struct arena *arena, const char *text)
{
    return url_encode(arena, text, ":");
}

const char *page_path(struct arena *arena, enum page_kind kind, const char *key)
{
    if (!key)
        return PLACES[kind].path;
    /* A browser takes "." and ".." for steps, however they are escaped, and proxies do the same to slashes.
     */
    bool fits = key[strspn(key, ".")] && !strchr(key, '/');
    return arena_format(arena, "%s%s%s", PLACES[kind].path, fits ? "" : "?key=", escaped(arena, key));
}

enum page_kind page_at(const char *path, const char **key)
{
    enum page_kind kind = PAGE_OVERVIEW;
    while (kind < PAGE_PROBLEM && !(page_has_key(kind) ? text_starts_with(path, PLACES[kind].path)
                                                       : text_equal(path, PLACES[kind].path)))
        kind++;
    *key = page_has_key(kind) ? path + strlen(PLACES[kind].path) : NULL;
    return kind;
}

const char *address_with(struct arena *arena, const char *address, const char *name, const char *value)
{
    if (!value || !*value)
        return address;
    return arena_format(arena, "%s%c%s=%s", address, strchr(address, '?') ? '&' : '?', escaped(arena, name),
                        escaped(arena, value));
}

bool address_is_local(const char *address)
{
    if (!address || address[0] != '/' || address[1] == '/')
        return false;
    while (*address > ' ' && *address < 0x7f && *address != '\\')
        address++;
    return !*address;
}
