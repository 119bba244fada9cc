/* The pages of a store: what they share, their names, and the one function that makes them. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "rules/epidemiology/cost.h"
#include "rules/ruleset.h"
#include "web/axis.h"

enum page_kind { PAGE_OVERVIEW, PAGE_CLUSTERS, PAGE_HOSTS, PAGE_CLUSTER, PAGE_LABEL, PAGE_HOST };

/* Labels past the last colour share one grey, which is colour COLOURS. */
enum { COLOURS = 10 };

struct website {
    struct store *store;
    struct ruleset *ruleset;
    struct prices prices;
    struct axis axis;
    json_t *overview;
    json_t *clusters, *labels, *hosts; /* the foremost of each, in order, as snapshot.h describes them */
    int64_t cluster_count;
    struct {
        const char *label;
        int64_t number; /* of its name */
    } colours[COLOURS];
    json_t *rule_clusters; /* for each rule met so far, the ids of its largest clusters */
    /* The names of the only pages that may be linked to. While it is empty, all may. */
    struct map pages;
};

/* Refreshes the statistics, then holds one view of the store until it is closed. The lists have at most
 * `most_listed` entries. Call it outside a transaction. */
struct website *website_open(struct store *store, const struct prices *prices, size_t most_listed,
                             struct error *error);
void website_close(struct website *website);
DEFINE_GUARD(struct website *, website_close)

/* Appends a whole page. `key` is a cluster's id, a label or a host's name, and otherwise NULL. */
#define PAGE_MOST_BYTES (32 * MIB)
MUST_CHECK bool website_page(struct website *website, enum page_kind kind, const char *key,
                             struct buffer *out, struct error *error);

/* A page's file name, and so its address from any other page. Whatever the key, it is short, differs from
 * every other in more than letter case, and needs no escaping. */
const char *page_name(struct arena *arena, enum page_kind kind, const char *key);
/* How the page of that name begins, which tells it from any other file. */
const char *page_prologue(struct arena *arena, const char *name);

/* From 0 to COLOURS. */
int colour_of_label(const struct website *website, const char *label);
int colour_of_number(const struct website *website, int64_t label);
