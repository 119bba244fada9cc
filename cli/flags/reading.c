#include "cli/flags/reading.h"

#include "base/system/environment.h"
#include "base/text.h"
#include "base/time.h"
#include "cli/output/progress.h"
#include "ingest/pool/pool.h"
#include "net/url.h"
#include "record/facts/pattern.h"

#include <sched.h>

enum { MOST_DEFAULT_JOBS = 16 };

bool flag_path_patterns(const struct invocation *call, text_list *patterns)
{
    struct error error;
    *patterns = flag_texts(call, "path-pattern");
    FOR_EACH (pattern, patterns)
        if (!pattern_check(*pattern, &error))
            return refuse(call, "--path-pattern: %s", error.message);
    return true;
}

/* Facts know only times, so how long ago is turned into one. */
static const char *fact_text(const struct invocation *call, const char *name, char out[TIME_TEXT_SIZE])
{
    const char *text = flag_text(call, name) ?: "";
    int64_t time;
    return text_equal(name, "time") && time_parse_or_ago(text, &time, NULL) ? time_to_text(time, out) : text;
}

bool flag_facts(const struct invocation *call, struct facts *facts)
{
    static const char *const FIELDS[][2] = {
        {"host", "host"}, {"time", "time"}, {"cpu", "cpu"}, {"cpu-model", "cpu_model"}};
    struct error error;
    GUARD(vector_release) text_list labels = flag_texts(call, "label");
    FOR_EACH (label, &labels) {
        const char *value = strchr(*label, '=');
        if (!value)
            return refuse_value(call, "label", *label, "KEY=VALUE");
        if (!facts_add(facts, ORIGIN_FLAG, arena_copy_span(&facts->arena, *label, value - *label), value + 1,
                       &error))
            return refuse(call, "--label: %s", error.message);
    }
    char time[TIME_TEXT_SIZE];
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        if (!facts_add(facts, ORIGIN_FLAG, FIELDS[i][1], fact_text(call, FIELDS[i][0], time), &error))
            return refuse(call, "--%s: %s", FIELDS[i][0], error.message);
    return true;
}

bool flag_symbol_cache(const struct invocation *call, struct arena *arena, struct symbol_cache *cache)
{
    *cache = (struct symbol_cache){flag_text(call, "symbol-cache") ?: cache_folder_default(arena, "symbols"),
                                   10 * GIB};
    return flag_size(call, "symbol-cache-limit", 1, &cache->limit);
}

static bool read_symbols(const struct invocation *call, struct reading_options *options)
{
    struct analyzer_options *analyzer = &options->pipeline.child.analyzer;
    struct fetcher_options *fetcher = &options->pipeline.fetcher;
    struct error error;
    FOR_EACH (place, &call->symbols) {
        if (is_url(*place) && !symbol_pattern_check(*place, &error))
            return refuse(call, "--symbols: %s", error.message);
        if (!is_url(*place) && !check_path(call, "symbols", *place))
            return false;
        *vector_add(is_url(*place) ? &fetcher->patterns : &analyzer->symbols) = *place;
    }
    analyzer->sysroot = flag_text(call, "sysroot");
    fetcher->debuginfod = setting(&options->arena, "DEBUGINFOD_URLS", NULL);
    return flag_paths_exist(call, "sysroot") && flag_symbol_cache(call, &options->arena, &fetcher->cache);
}

static int64_t default_jobs(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) ? MOST_DEFAULT_JOBS
                                                    : MIN(CPU_COUNT(&cpus), MOST_DEFAULT_JOBS);
}

bool flag_http_options(const struct invocation *call, struct http_options *options)
{
    *options = (struct http_options){.retries = 5, .stall = 30 * SECOND};
    return flag_integer(call, "retries", 0, 100, &options->retries) &&
           flag_duration(call, "timeout", &options->stall);
}

bool flag_reading_options(const struct invocation *call, struct reading_options *options)
{
    *options = (struct reading_options){
        .pipeline = {.child.memory_limit = 4 * GIB,
                     .fetcher = {.warn = progress_warn},
                     .time_limit = 2 * MINUTE},
        .spool_limit = 16 * GIB,
        .failed = progress_failure,
    };
    struct child_options *worker = &options->pipeline.child;
    int64_t jobs = default_jobs();
    if (!flag_facts(call, &options->flags) || !flag_path_patterns(call, &options->path_patterns) ||
        !read_symbols(call, options) || !flag_paths_exist(call, "rules") ||
        !flag_integer(call, "jobs", 1, POOL_MOST_CHILDREN, &jobs) ||
        !flag_size(call, "memory-limit", 16 * MIB, &worker->memory_limit) ||
        !flag_duration(call, "time-limit", &options->pipeline.time_limit) ||
        !flag_http_options(call, &options->http) || !flag_size(call, "spool-limit", 1, &options->spool_limit))
        return false;
    options->pipeline.jobs = jobs;
    worker->analyzer.most_debug_bytes = worker->memory_limit / 2;
    return true;
}
