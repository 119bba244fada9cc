/* What the service answers. docs/api.md describes each route. */
#pragma once

#include "server/http/exchange.h"

enum body {
    BODY_NONE,
    BODY_FORM, /* these two go to the exchange's `text` */
    BODY_JSON,
    BODY_ROWS, /* and these to its `spool` */
    BODY_FILE,
};

struct route {
    const char *methods; /* GET stands for HEAD too */
    const char *pattern; /* one * stands for any text; a final "/" and * may be left out */
    void (*handle)(struct exchange *exchange); /* it must answer */
    enum role role;
    const char *parameters; /* those that its query may have; NULL for any */
    enum body body;
    bool reads;   /* it needs the exchange's `reader` */
    bool filters; /* its query may also have the parameters of epidemiology/table/filter.h */
};

/* These refuse the request if they fail. The first sets the exchange's route and name. */
MUST_CHECK bool route_find(struct exchange *exchange);
MUST_CHECK bool route_check_query(struct exchange *exchange);
uint64_t route_body_limit(const struct exchange *exchange);

typedef void handler(struct exchange *exchange);
/* In intake/. */
handler put_cores, put_records, find_inputs, put_poll, put_symbols, find_symbols, get_debuginfod, put_samples,
    put_inventory;
/* In this folder. */
handler get_clusters, get_cluster, put_decision, get_crashes, get_crash, get_specimen, get_hosts, get_host,
    put_mark;
handler get_releases, get_comparison, put_release;
handler put_merge, put_split, put_cluster_undo, put_host_undo;
handler get_search, get_overview, get_labels, get_digest, get_sources, get_failures, get_missing_symbols;
handler get_sql, post_sql, get_study, get_health, get_metrics, get_page, post_form, sign_in, sign_out;
