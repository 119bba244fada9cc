/* What the server's threads share, for the files of server/ alone. Once the server has started, only the
 * atomic members change; the parts have locks of their own. */
#pragma once

#include "server/http/listener.h"
#include "server/server.h"
#include "triage/health.h"

#include <stdatomic.h>

enum { FIRST_STATUS = 100, STATUS_COUNT = 500 };

struct server {
    const struct server_options *options;
    struct arena arena;
    struct listener listener;
    const char *address; /* "http://127.0.0.1:8080" */
    const char *url;     /* the option, with no final slash; or NULL */
    const char *symbol_store, *spool_folder;
    int spool_lock;
    uint8_t secret[32]; /* stands in for a token where there is none */
    int64_t started;

    struct reading_options for_uploads, for_sources; /* they share the option's memory but for `symbols` */
    struct writer *writer;
    struct readers *readers;
    struct shared_table *table;
    struct inquirer *inquirer;
    struct upload_pool *upload_pool;
    struct late_symbols *late_symbols;
    struct background *background;
    struct website *website;
    struct watchdog *watchdog;
    struct throttle *throttle;
    struct ended_sessions *ended_sessions;
    struct MHD_Daemon *daemon;

    _Atomic int64_t under_way, answers[STATUS_COUNT], bytes_received, outcomes[PUT_DELETED + 1];
};

void server_log(const struct server *server, const char *format, ...) PRINTF_LIKE(2, 3);
/* Notes how a job went, and logs a change. `problem` is NULL if it went well. */
void server_note_job(const struct server *server, enum service_job job, const char *problem);
