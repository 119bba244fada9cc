#include "base/stop.h"
#include "base/system/environment.h"
#include "cli/flags/population.h"
#include "cli/flags/reading.h"
#include "cli/flags/rules.h"
#include "cli/flags/source_code.h"
#include "cli/output/streams.h"
#include "cli/output/terminal.h"
#include "notify/traces/span_sender.h"
#include "server/inquiry/inquiry.h"
#include "server/server.h"

static void log_failure(const struct failure *failure)
{
    complain("%s: %s", failure->source, failure->reason);
}

static bool read_options(const struct invocation *call, struct arena *arena, struct server_options *options)
{
    *options = (struct server_options){
        .database = call->db,
        .listen = flag_text(call, "listen") ?: "127.0.0.1:8080",
        .url = flag_text(call, "url"),
        .allowed_hosts = flag_texts(call, "allow-host"),
        .user_header = flag_text(call, "user-header"),
        .certificate = flag_text(call, "cert"),
        .key = flag_text(call, "key"),
        .tokens = {[ROLE_FULL] = setting(arena, "EPICORE_TOKEN", NULL),
                   [ROLE_READ] = setting(arena, "EPICORE_READ_TOKEN", NULL),
                   [ROLE_UPLOAD] = setting(arena, "EPICORE_UPLOAD_TOKEN", NULL)},
        .website.disclosure = flag_given(call, "redact") ? DISCLOSE_REDACTED : DISCLOSE_ALL,
        .webhook = flag_text(call, "webhook") ?: setting(arena, "EPICORE_WEBHOOK", NULL),
        .upload_limit = 64 * GIB,
        .request_timeout = 30 * SECOND,
        .sql_timeout = INQUIRY_TIME,
        .refresh = 2 * SECOND,
        .sources = call->arguments,
        .since.known = flag_given(call, "since"),
        .interval = 30 * SECOND,
        .log = log_message,
    };
    return flag_needs(call, "cert", "key") && flag_needs(call, "key", "cert") &&
           flag_prices(call, &options->website.prices) &&
           flag_source_code(call, arena, &options->website.source_code) &&
           flag_size(call, "upload-limit", 1, &options->upload_limit) &&
           flag_duration(call, "request-timeout", &options->request_timeout) &&
           flag_duration(call, "sql-timeout", &options->sql_timeout) &&
           flag_duration(call, "refresh", &options->refresh) &&
           flag_duration(call, "interval", &options->interval) &&
           flag_time(call, "since", &options->since.value);
}

static enum exit_status serve(const struct invocation *call, const struct server_options *options)
{
    struct error error;
    if (!server_check(options, &error))
        return usage_error(call, "%s", error.message);
    if (!flag_paths_exist(call, "cert") || !flag_paths_exist(call, "key"))
        return EXIT_USAGE;
    GUARD(server_free) struct server *server = server_new(options, &error);
    GUARD(store_close) struct store *store = server ? store_open(call->db, STORE_CREATE, &error) : NULL;
    GUARD(classifier_free)
    struct classifier *classifier = store ? open_classifier(call, store, &error) : NULL;
    GUARD(span_sender_stop)
    struct span_sender *span_sender = classifier ? span_sender_start(store, log_message) : NULL;
    stop_on_signals();
    if (!classifier || !server_start(server, &error))
        return command_failed(&error);
    if (call->json)
        print_json(json_pack("{ss}", "url", server_address(server)));
    else
        printf("Listening on %s\n", server_address(server));
    flush_output();
    server_run(server);
    server_free(TAKE(server)); /* first, so that the span sender sends its last crashes */
    return EXIT_DONE;
}

static enum exit_status run(const struct invocation *call)
{
    GUARD(reading_options_release) struct reading_options reading;
    struct server_options options = {0};
    enum exit_status status = EXIT_USAGE;
    if (flag_reading_options(call, &reading) && read_options(call, &reading.arena, &options)) {
        reading.pipeline.child.specimens = !flag_given(call, "no-specimens");
        reading.pipeline.fetcher.warn = log_message;
        if (!flag_given(call, "symbol-cache"))
            reading.pipeline.fetcher.cache.folder = arena_format(&reading.arena, "%s.cache", call->db);
        reading.failed = log_failure;
        options.reading = &reading;
        status = serve(call, &options);
    }
    vector_release(&options.allowed_hosts);
    return status;
}

const struct command serve_command = {
    .name = "serve",
    .arguments = "[SOURCE...]",
    .summary = "run the service: live pages, uploads, the JSON API and debuginfod",
    .description =
        "Serves the pages, live, and an API under /api/v1 that takes cores, binaries, records and samples. "
        "It watches each SOURCE as 'ingest --watch' does. EPICORE_TOKEN gives full access, and is needed to "
        "listen beyond loopback; EPICORE_UPLOAD_TOKEN and EPICORE_READ_TOKEN give less. Uploaded binaries "
        "are kept beside the database, in DB.symbols, and the symbol cache is DB.cache unless it is named.",
    .flags =
        (const struct flag[]){
            {"listen", "ADDRESS",
             "HOST:PORT to listen on; port 0 takes a free one (default: 127.0.0.1:8080)"},
            {"url", "URL", "where users reach the service, for links; behind a proxy it may have a path"},
            {"allow-host", "NAME", "a further name that requests may be addressed to; repeatable"},
            {"user-header", "NAME", "the header in which your proxy names the user, for the trail"},
            {"cert", "FILE", "speak TLS, with this certificate chain in PEM"},
            {"key", "FILE", "the certificate's private key in PEM"},
            {"redact", NULL, "keep messages and words of process memory out of pages and answers"},
            {"webhook", "URL", "a Slack-compatible webhook for news (default: $EPICORE_WEBHOOK)"},
            {"upload-limit", "SIZE", "the largest core or binary (default: 64G)"},
            {"request-timeout", "DURATION",
             "how long a client may take over its headers, or pause (default: 30s)"},
            {"sql-timeout", "DURATION", "how long a user's query may run (default: 10s)"},
            {"refresh", "DURATION",
             "the least pause between two computations of the statistics (default: 2s)"},
            {"interval", "DURATION", "the pause between polls of the sources (default: 30s)"},
            {"since", "TIME",
             "from the sources, only crashes from this time on, or from this long ago, such as 7d"},
            {"no-specimens", NULL, "keep no specimens, which hold stack memory"},
            PATH_PATTERN_FLAG,
            PRICE_FLAGS,
            SOURCE_CODE_FLAGS,
            RULES_FLAG,
            WORKER_FLAGS,
            {0}},
    .examples = "epicore serve\n"
                "epicore serve --listen 0.0.0.0:8443 --cert tls.crt --key tls.key --url "
                "https://crashes.example:8443\n"
                "epicore serve az://cores/ --path-pattern '{region}/{host}/*' --symbols releases/",
    .run = run,
};
