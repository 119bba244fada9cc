/* Fetches binaries and debug files by build id into the cache, from URL patterns and from debuginfod. */
#pragma once

#include "ingest/symbols/cache.h"
#include "net/http.h"

/* In the order in which they are tried. */
enum symbol_tier { TIER_PATTERNS, TIER_DEBUGINFOD, TIER_COUNT };

struct symbol_wish {
    const char *build_id;
    enum symbol_tier tier;
    bool binary; /* the binary is missing too, and not only its debug info */
};

struct fetcher_options {
    text_list patterns;     /* checked; they must outlive the fetcher */
    const char *debuginfod; /* the value of DEBUGINFOD_URLS, or NULL */
    struct symbol_cache cache;
    void (*warn)(const char *message);
};

/* A pattern is a URL with {build_id}, or with {build_id_head} (two digits) and {build_id_tail}. */
MUST_CHECK bool symbol_pattern_check(const char *pattern, struct error *error);

struct fetcher;
struct fetcher *fetcher_new(struct http *http, const struct fetcher_options *options);
void fetcher_free(struct fetcher *fetcher);

/* Starts what the wish needs. True once that has all ended; then `paths` has whatever was found. */
bool fetcher_poll(struct fetcher *fetcher, const struct symbol_wish *wish, struct arena *arena,
                  text_list *paths);
/* Writes out what has arrived. Call it after each http_wait. */
void fetcher_step(struct fetcher *fetcher);
/* Forgets what was not found. */
void fetcher_forget(struct fetcher *fetcher);
