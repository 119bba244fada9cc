#include "ingest/runs/ingest.h"
#include "base/stop.h"
#include "cli/ci/gate.h"
#include "cli/flags/reading.h"
#include "cli/flags/rules.h"
#include "cli/output/progress.h"
#include "cli/queue/queue.h"
#include "cli/reading/dry_run.h"
#include "cli/reading/tally.h"
#include "notify/traces/span_sender.h"

#include <unistd.h>

static bool read_selection(const struct invocation *call, struct selection *selection)
{
    bool watch = flag_given(call, "watch");
    selection->since.known = flag_given(call, "since");
    selection->again = flag_given(call, "again");
    selection->interval = watch ? 30 * SECOND : 0;
    selection->began = time_now();
    FOR_EACH (source, &call->arguments)
        if (watch && !strcmp(*source, "-"))
            return refuse(call, "--watch cannot read standard input");
    return flag_excludes(call, "watch", "dry-run") && flag_needs(call, "interval", "watch") &&
           flag_time(call, "since", &selection->since.value) &&
           flag_size(call, "max-bytes", 1, &selection->most_bytes) &&
           flag_duration(call, "interval", &selection->interval);
}

/* A watch outlasts a full disk, and says nothing of a round in which nothing happened. */
static enum exit_status run_round(const struct invocation *call, struct ingestion *ingestion, bool quiet)
{
    struct ingest_tally tally = {0};
    struct error error;
    bool stored = ingestion_round(ingestion, &call->arguments, &tally, &error);
    progress_end_round();
    if (!stored)
        return command_failed(&error);
    if (!quiet || tally.added || tally.improved || tally.failures)
        print_tally(&tally, TALLY_OF_INPUTS, call->json);
    return tally.failures || stop_requested() ? EXIT_FAILED : EXIT_DONE;
}

static enum exit_status run(const struct invocation *call)
{
    GUARD(reading_options_release) struct reading_options options;
    struct selection selection = {&options};
    GUARD(ingest_gate_release) struct ingest_gate gate = {0};
    if (!flag_reading_options(call, &options) || !read_selection(call, &selection) ||
        !flag_ingest_gate(call, &options, &selection, &gate))
        return EXIT_USAGE;
    options.pipeline.child.specimens = !flag_given(call, "no-specimens");
    options.progress = progress_show;

    struct error error;
    bool dry = flag_given(call, "dry-run");
    if (flag_given(call, "queue") && !dry)
        return run_enqueue(call, &selection);
    GUARD(store_close) struct store *store = NULL;
    if ((!dry || !access(call->db, F_OK)) &&
        !(selection.store = store = store_open(call->db, STORE_CREATE, &error)))
        return command_failed(&error);
    if (dry)
        return print_dry_run(call, &selection);
    GUARD(classifier_free) struct classifier *classifier = open_classifier(call, store, &error);
    if (!classifier)
        return command_failed(&error);

    stop_on_signals();
    GUARD(span_sender_stop) struct span_sender *span_sender = span_sender_start(store, progress_warn);
    GUARD(ingestion_free) struct ingestion *ingestion = ingestion_new(&selection, classifier);
    enum exit_status status = run_round(call, ingestion, false);
    while (selection.interval && stop_or_sleep(selection.interval))
        run_round(call, ingestion, true);
    return selection.interval ? EXIT_DONE : ingest_gate_finish(&gate, store, classifier, status);
}

const struct command ingest_command = {
    .name = "ingest",
    .arguments = "SOURCE...",
    .summary = "analyze the cores in files, folders and buckets, and store them",
    .description = "Analyzes the cores in each source and stores their crashes, the newest first. A source "
                   "is a file, a folder, az://container/prefix, s3://bucket/prefix, a URL, or - for standard "
                   "input. What has been read before is not read again, other files are passed over, and "
                   "what cannot be read goes to the view 'failures'. No source is ever changed.",
    .flags =
        (const struct flag[]){
            {"watch", NULL, "keep polling the sources, until SIGTERM"},
            {"interval", "DURATION", "the pause between polls (default: 30s)"},
            {"since", "TIME", "only crashes from this time on, or from this long ago, such as 7d"},
            {"max-bytes", "SIZE", "read at most this much, and leave the older inputs for a later run"},
            {"dry-run", NULL, "show what would be read, with its facts and bytes, and change nothing"},
            {"again", NULL, "also read what has been read before"},
            {"no-specimens", NULL, "keep no specimens, which hold stack memory"},
            GATE_FLAGS,
            QUEUE_FLAG,
            RULES_FLAG,
            SOURCE_FLAGS,
            WORKER_FLAGS,
            {0}},
    .examples =
        "epicore ingest /var/lib/systemd/coredump --host node-7\n"
        "epicore ingest s3://cores/ --path-pattern '{region}/{host}/{pod}/{time}/*' --since 30d --dry-run\n"
        "epicore ingest az://cores/ --symbols 'az://symbols/{build_id}.debug' --watch",
    .run = run,
};
