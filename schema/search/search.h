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

struct found_cluster {
    uint32_t cluster, words;
    double score;
};

/* A note, a ticket, or the signature of a cluster that is newer than the index. */
struct unindexed_text {
    uint32_t cluster;
    enum match_kind kind;
    const char *text;
};

/* The best text with one of the words that a cluster has. A common word has one for every cluster. */
struct word_use {
    uint32_t cluster;
    uint8_t kind; /* an enum match_kind */
    bool is_indexed;
    uint16_t length;
    int64_t text; /* its number in the index, or else its place among the unindexed texts */
    double weight;
};
typedef VECTOR(struct word_use) word_use_list;

/* One of the best clusters. */
struct search_hit {
    int64_t cluster;
    double score;
    struct search_match matches[MOST_MATCHES]; /* the most telling first */
    size_t match_count;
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
    /* Each cluster's number of crashes, and the hosts that have any, from a caller that has them at hand.
     * Else the store is asked. */
    const uint32_t *sizes;
    size_t size_count;
    text_list crashed_hosts;

    struct arena arena;
    bool wants_only_best; /* so a very common lone word is not followed to its end */
    bool is_partial;      /* and that happened */
    bool closest;         /* no cluster has every word, so these have the most telling ones */
    VECTOR(struct found_cluster) found;
    word_use_list uses; /* word by word */
    VECTOR(struct unindexed_text) unindexed_texts;

    /* The rest is set by search_describe. */
    VECTOR(struct search_hit) hits;
    size_t total; /* of the clusters that were found and have crashes */
    VECTOR(struct host_hit) hosts;
    int64_t unindexed; /* crashes that were not searched */
};

/* Sets `found`, in no order. */
MUST_CHECK bool search_clusters(struct search *search, struct error *error);
/* Does that, describes the best `most` in `hits`, and finds as many hosts. */
MUST_CHECK bool search_describe(struct search *search, size_t most, struct error *error);
void search_release(struct search *search);
#define search_release_guard search_release

/* New references, as docs/search.md has them. */
json_t *search_hit_json(const struct search *search, const struct search_hit *hit);
json_t *host_hit_json(const struct host_hit *hit);
