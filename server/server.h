/* `serve`: the API, the live pages and the background work, in one process. docs/service.md describes it.
 *
 * Each connection has a thread (http/). Its handler (api/) borrows a store to read, or hands its writes to
 * the one writer and its cores to the worker pool (work/). */
#pragma once

#include "ingest/runs/selection.h"
#include "notify/webhook.h"
#include "web/live.h"

enum role { ROLE_NONE, ROLE_UPLOAD, ROLE_READ, ROLE_FULL, ROLE_COUNT };

struct server_options {
    const char *database;
    const char *listen;             /* HOST:PORT, [IPV6]:PORT, :PORT or PORT */
    const char *url;                /* where users reach it, if not there; may be NULL */
    text_list allowed_hosts;        /* further names for the Host header */
    const char *user_header;        /* in which a trusted proxy names the user; may be NULL */
    const char *certificate, *key;  /* paths of PEM files; both or neither */
    const char *tokens[ROLE_COUNT]; /* NULL where there is none */
    struct website_options website;
    const char *webhook; /* its URL, or NULL */
    uint64_t upload_limit;
    int64_t request_timeout, sql_timeout, refresh;
    const struct reading_options *reading;
    text_list sources; /* to watch */
    struct maybe since;
    int64_t interval;
    void (*log)(const char *message); /* called from any thread */
};

/* Whether the options go together, and are safe. */
MUST_CHECK bool server_check(const struct server_options *options, struct error *error);

struct server;
/* Listens, but answers nothing yet. The options must outlive it. */
struct server *server_new(const struct server_options *options, struct error *error);
/* Starts to answer, from a database that exists. */
MUST_CHECK bool server_start(struct server *server, struct error *error);
/* With the port that was bound. */
const char *server_address(const struct server *server);
/* Returns once a stop has been asked for (base/stop.h), and the requests under way have had time to end. */
void server_run(struct server *server);
void server_free(struct server *server);
DEFINE_GUARD(struct server *, server_free)
