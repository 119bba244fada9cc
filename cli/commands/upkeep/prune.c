#include "base/size.h"
#include "base/time.h"
#include "cli/flags/values.h"
#include "cli/output/summary.h"
#include "ingest/store/ledger.h"
#include "ingest/store/unused_binaries.h"
#include "schema/samples/samples.h"
#include "triage/retention.h"
#include "triage/sources.h"

static void print_counts(const struct invocation *call, int64_t specimens, int64_t failures,
                         const struct binary_pruning *binaries, const struct thinning *thinning)
{
    const char *dropped = thinning->dry_run ? "would be dropped" : "dropped";
    GUARD(free) char *samples_dropped = must_format("of samples %s", dropped);
    GUARD(free) char *binaries_dropped = must_format("(%s) %s", size_text(binaries->bytes).text, dropped);
    print_summary(
        call->json,
        COUNTS({"specimens", specimens, "specimen", dropped},
               {"hours_thinned", thinning->thinned, "host-hour",
                thinning->dry_run ? "of samples would be thinned" : "of samples thinned"},
               {"hours_dropped", thinning->dropped, "host-hour", samples_dropped},
               {"builds", binaries->builds, "build", binaries_dropped},
               {"failures", failures, "failure", dropped}),
        NULL,
        json_pack("{sI sb}", "binary_bytes", (json_int_t)binaries->bytes, "dry_run", thinning->dry_run));
}

static bool forget_sources(const struct invocation *call, struct store *store, struct error *error)
{
    GUARD(vector_release) text_list sources = flag_texts(call, "forget-source");
    if (!sources.count)
        return true;
    FOR_EACH (source, &sources)
        if (!store_begin(store, error) || !source_forget(store, *source, error))
            return false;
    if (flag_given(call, "dry-run"))
        store_rollback(store);
    return store_commit(store, error);
}

static enum exit_status run(const struct invocation *call)
{
    int64_t specimens_before = 0, specimens = 0, failures_before = 0, failures = 0;
    struct binary_pruning binaries = {.dry_run = flag_given(call, "dry-run")};
    struct thinning thinning = {.thin_before = time_now() - SAMPLES_FULL_FOR,
                                .dry_run = flag_given(call, "dry-run")};
    if (!flag_time(call, "specimens", &specimens_before) || !flag_time(call, "binaries", &binaries.before) ||
        !flag_time(call, "failures", &failures_before) ||
        !flag_time(call, "samples", &thinning.drop_before) || !flag_time(call, "thin", &thinning.thin_before))
        return EXIT_USAGE;
    struct error error;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    /* The binaries come first, since dropping them takes no room. */
    if (!store || (binaries.before && !binaries_prune(store, &binaries, &error)) ||
        !forget_sources(call, store, &error) ||
        !ledger_prune(store, failures_before, thinning.dry_run, &failures, &error) ||
        !prune_specimens(store, specimens_before, thinning.dry_run, &specimens, &error) ||
        !samples_thin(store, &thinning, &error))
        return command_failed(&error);
    print_counts(call, specimens, failures, &binaries, &thinning);
    return EXIT_DONE;
}

const struct command prune_command = {
    .name = "prune",
    .summary = "drop old specimens, samples and binaries, and keep every crash and count",
    .description = "Drops old specimens and uploaded binaries, and thins or drops old samples. Every crash "
                   "and every count stays, and so do "
                   "the samples around each crash. The file does not shrink: what is freed is used again.",
    .flags =
        (const struct flag[]){
            {"specimens", "TIME", "drop those of crashes before this time, or older than this, such as 90d"},
            {"binaries", "TIME",
             "drop the uploaded ones that no stored crash needs, and that were last pushed before this"},
            {"failures", "TIME", "forget the inputs that failed before this time"},
            {"samples", "TIME", "drop those before this time, or older than this"},
            {"thin", "TIME", "thin older samples to one in five minutes (default: 7d)"},
            {"forget-source", "SOURCE", "stop reporting on a source that was retired; repeatable"},
            {"dry-run", NULL, "only count, and change nothing"},
            {0}},
    .examples = "epicore prune --specimens 90d --binaries 90d --samples 30d\n"
                "epicore prune --forget-source s3://old-cores/",
    .run = run,
};
