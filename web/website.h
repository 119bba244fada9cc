/* What the pages of a store share, in a report and in the service alike, and the one way to make a page. It
 * is for one thread at a time: report.c has one, and live.c one for each page that it makes at once. */
#pragma once

#include "base/map.h"
#include "epidemiology/summary.h"
#include "rules/ruleset.h"
#include "web/address.h"
#include "web/charts/axis.h"
#include "web/live.h"
#include "web/parts/lacking.h"
#include "web/parts/tally.h"

/* The label 'other' is grey, which is colour COLOURS. */
enum { COLOURS = 28 };

struct website {
    struct store *store;
    struct prices prices;
    enum disclosure disclosure;
    struct source_code_options source_code;

    /* Only for the service. */
    struct website_pool *pool;
    struct inquirer *inquirer;
    struct shared_table *shared;

    /* Only for a report: how long its lists are, and the names of the pages that may be linked to. While that
     * is empty, all may. */
    size_t most_listed;
    struct map pages;

    /* These hold until the rules or the statistics change. */
    char *version;
    struct ruleset *ruleset;
    json_t *stored_overview; /* which holds the texts of the next */
    struct overview overview;
    int64_t judged_hosts;
    VECTOR(double) hourly_prices; /* by cluster, if they matter; NAN if unknown */

    /* These follow the crashes. */
    const struct crash_table *table;
    uint64_t epoch; /* of the table, when `lacking` was filled */
    struct lacking lacking;
    struct arena names;
    struct tally labels;
    const char *colours[COLOURS]; /* the labels that have each */
    uint8_t *colour_ranks;        /* by the number of a name: how far its colour is from the last */
    size_t colour_count;
    struct axis whole_axis;
    struct axis axis; /* of the page that is being written */
};

/* It borrows the store. */
struct website *website_new(struct store *store, const struct website_options *options);
void website_free(struct website *website);
DEFINE_GUARD(struct website *, website_free)

/* Catches up with a table, which must agree with the store's read transaction. */
MUST_CHECK bool website_look(struct website *website, const struct crash_table *table, struct error *error);

/* Appends a whole page of a report. `key` is NULL unless the kind has one. */
#define PAGE_MOST_BYTES (32 * MIB)
MUST_CHECK bool website_page(struct website *website, enum page_kind kind, const char *key,
                             struct buffer *out, struct error *error);
/* The same for a page that the caller has set up. */
struct web_page;
void website_write(struct web_page *page);

/* Those that crashed, and those that are known not to have. */
static inline int64_t fleet_hosts(const struct website *website)
{
    return MAX(website->judged_hosts, website->table->counts[CRASH_HOST].distinct);
}

/* Of that many crashes of a cluster; NAN if it is unknown. */
double cost_of(const struct website *website, int64_t cluster, int64_t crashes);

/* From 0 to COLOURS. */
int colour_of_label(const char *label);
static inline int colour_of_number(const struct website *website, int64_t label)
{
    return (size_t)label < website->colour_count ? COLOURS - website->colour_ranks[label] : COLOURS;
}
