/* Finds the clusters and hosts that have what a user typed or pasted. Call these inside a transaction. */
#pragma once

#include "base/text.h"
#include "record/json.h"
#include "schema/search/index.h"

#define SEARCH_QUERY(search, name, ...) \
    query_start((search)->store, schema_assets, "search/search.sql:" name, __VA_ARGS__)

enum { MOST_MATCHES = 4, MOST_DESCRIBED = 1000 };

struct search_match {
    enum match_kind kind;
    const char *text;
    const char *crash_id; /* of one that has it; NULL for a text that is not in the index */
    int64_t number;       /* of the text in the index; likewise 0 */
    double weight;
};

struct search_hit {
    int64_t cluster;
    double score;
    size_t words;
    struct search_match matches[MOST_MATCHES]; /* the most telling first */
    size_t match_count;
    /* The rest, and the matches' texts and ids, are set by search_describe. */
    int64_t crashes;
    const char *id, *signature, *state;
};

struct host_hit {
    const char *name;
    const char *note; /* of a mark, if that is what matched */
};

/* Declare one as `struct search search = {store, text, with_messages}`. */
struct search {
    struct store *store;
    const char *text;
    bool with_messages;  /* else they neither match nor show, as under --redact */
    size_t least_pasted; /* fewer words than this must all match */

    struct arena arena;
    size_t most_texts; /* that are read for a lone word; 0 for all */
    bool is_partial;   /* more have it */
    bool closest;      /* no cluster has every word, so these have the most telling ones */
    VECTOR(struct search_hit) hits;
    size_t total; /* of clusters, before search_describe kept only the first */
    VECTOR(struct host_hit) hosts;
    int64_t unindexed; /* crashes that were not searched */
};

/* Sets `hits`, in no order. */
MUST_CHECK bool search_clusters(struct search *search, struct error *error);
/* Does that, keeps and describes the best `most`, and finds as many hosts. */
MUST_CHECK bool search_describe(struct search *search, size_t most, struct error *error);
void search_release(struct search *search);
#define search_release_guard search_release

/* New references, as docs/search.md has them. */
json_t *search_hit_json(const struct search *search, const struct search_hit *hit);
json_t *host_hit_json(const struct host_hit *hit);
