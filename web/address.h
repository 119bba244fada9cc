/* Where each page is: a file of a report, or a path of the service. The text is in `arena`. */
#pragma once

#include "base/arena.h"

enum page_kind {
    PAGE_OVERVIEW,
    PAGE_CLUSTERS,
    PAGE_HOSTS,
    PAGE_LABELS,
    PAGE_CRASHES,
    PAGE_GAPS,
    /* These have a key: an id, a name or a label. */
    PAGE_CLUSTER,
    PAGE_HOST,
    PAGE_LABEL,
    PAGE_CRASH,
    /* These are in no report. */
    PAGE_SEARCH,
    PAGE_CONSOLE,
    PAGE_STUDY,
    PAGE_RELEASES,
    PAGE_SIGN_IN,
    PAGE_PROBLEM, /* what is shown in place of any other */
};

static inline bool page_has_key(enum page_kind kind)
{
    return kind >= PAGE_CLUSTER && kind <= PAGE_CRASH;
}

/* A page's file name, and so its address from any other page of a report. Whatever the key, it is short,
 * differs from every other in more than letter case, and needs no escaping. */
const char *page_name(struct arena *arena, enum page_kind kind, const char *key);
/* How the page of that name begins, which tells it from any other file. */
const char *page_prologue(struct arena *arena, const char *name);

/* A live page's path, escaped. A key that cannot be part of a path goes into the query, as `key`. */
const char *page_path(struct arena *arena, enum page_kind kind, const char *key);
/* The other way, from a decoded path; PAGE_PROBLEM if there is no such page. `key` points into the path. */
enum page_kind page_at(const char *path, const char **key);

/* Adds to an address's query. A NULL or empty value adds nothing. */
const char *address_with(struct arena *arena, const char *address, const char *name, const char *value);
/* Whether a redirect to it stays on this server, and it is fit for a header. */
bool address_is_local(const char *address);
