/* What the sources of a run hold at one moment: files, folders, prefixes of buckets, URLs and stdin. */
#pragma once

#include "base/map.h"
#include "base/system/file.h"
#include "ingest/input.h"
#include "net/http.h"

enum { LISTING_MOST_ENTRIES = 20 * 1000 * 1000 };

struct source_entry {
    const char *source, *location, *folder; /* as in struct input */
    struct service *service;
    uint64_t stamp;
    int64_t size;     /* -1 where no listing has told it */
    int64_t modified; /* 0 likewise */
    int64_t time;     /* for the owner to sort by */
    bool named;
    size_t listed_source; /* which of the listing's `sources` it came from */
};

/* One source, as the user gave it. */
struct listed_source {
    const char *name;    /* absolute, and without credentials; NULL for one file or object */
    const char *problem; /* why it could not be listed, or NULL */
    int64_t news_since;  /* for the owner to note: see source_news_since */
};

struct source_listing {
    struct http *http;
    bool names_objects;   /* a bucket URL with no final slash is one object, and needs no listing */
    uint64_t spool_limit; /* for stdin and pipes together */

    struct arena arena;
    VECTOR(struct source_entry) entries;
    VECTOR(struct listed_source) sources;
    failure_list failures; /* sources that could not be listed, wholly or in part */
    text_list listed;      /* every source and folder that a failure could have named */
    struct map companions; /* their stamps, by source */
    VECTOR(int) spools;
};

/* Lists each source in turn, in order of name, and pairs the cores with their companions, which are then no
 * entries of their own. */
void listing_make(struct source_listing *listing, const text_list *sources);
struct input *listing_input(const struct source_listing *listing, const struct source_entry *entry);
/* The path that a --path-pattern is matched against. */
const char *entry_path(struct arena *arena, const struct source_entry *entry);
void listing_release(struct source_listing *listing);
#define listing_release_guard listing_release

/* For the listers. */
void listing_add_local(struct source_listing *listing, const char *path);
void listing_add_remote(struct source_listing *listing, const char *url);
/* False, with a failure noted, when the listing is full. */
bool listing_add(struct source_listing *listing, struct source_entry entry);
void listing_fail(struct source_listing *listing, const char *source, const char *reason);
