#include "cli/reading/flags.h"

#include "base/text.h"
#include "base/time.h"
#include "cli/reading/progress.h"
#include "ingest/facts/pattern.h"
#include "ingest/net/url.h"
#include "ingest/pool/pool.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <strings.h>
#include <unistd.h>

enum { MOST_DEFAULT_JOBS = 16 };

#define refuse(...) (usage_error(__VA_ARGS__), error_false())

bool flag_size(const struct invocation *call, const char *name, uint64_t least, uint64_t *value)
{
    static const char UNITS[] = "KMGTP";
    const char *text = flag_text(call, name);
    if (!text)
        return true;
    char *rest;
    double size = strtod(text, &rest);
    rest += *rest == ' ';
    const char *unit = *rest ? strchr(UNITS, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        size *= (double)(KIB << 10 * (unit - UNITS));
        rest += 1 + (rest[1] == 'i');
    }
    if (!isdigit((unsigned char)*text) || (*rest && strcasecmp(rest, "B")) ||
        !(size >= (double)least && size < 0x1p62))
        return refuse(call, "--%s needs a size such as 500M or 2G, of at least %s, not '%s'", name,
                      size_text(least).text, text);
    *value = (uint64_t)size;
    return true;
}

bool flag_duration(const struct invocation *call, const char *name, int64_t *value)
{
    const char *text = flag_text(call, name);
    if (!text)
        return true;
    char *rest;
    double seconds = strtod(text, &rest);
    int64_t duration = 0;
    if (isdigit((unsigned char)*text) && (!*rest || !strcmp(rest, "s")) && seconds < 1e9)
        duration = (int64_t)(seconds * SECOND);
    else if (!duration_parse(text, &duration))
        duration = 0;
    if (duration <= 0 || duration > 365 * DAY)
        return refuse(call, "--%s needs a duration such as 30s or 5m, not '%s'", name, text);
    *value = duration;
    return true;
}

bool flag_path_patterns(const struct invocation *call, text_list *patterns)
{
    struct error error;
    *patterns = flag_texts(call, "path-pattern");
    FOR_EACH (pattern, patterns)
        if (!pattern_check(*pattern, &error))
            return refuse(call, "--path-pattern: %s", error.message);
    return true;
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
            return refuse(call, "--label needs KEY=VALUE, not '%s'", *label);
        if (!facts_add(facts, ORIGIN_FLAG, arena_copy_span(&facts->arena, *label, value - *label), value + 1,
                       &error))
            return refuse(call, "--label: %s", error.message);
    }
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        if (!facts_add(facts, ORIGIN_FLAG, FIELDS[i][1], flag_text(call, FIELDS[i][0]) ?: "", &error))
            return refuse(call, "--%s: %s", FIELDS[i][0], error.message);
    return true;
}

static bool check_exists(const struct invocation *call, const char *name, const char *path)
{
    return !path || !access(path, R_OK) || refuse(call, "--%s %s: %s", name, path, strerror(errno));
}

static bool read_symbols(const struct invocation *call, struct reading_options *options)
{
    struct analyzer_options *analyzer = &options->pipeline.worker.analyzer;
    struct fetcher_options *fetcher = &options->pipeline.fetcher;
    struct error error;
    FOR_EACH (place, &call->symbols) {
        if (is_url(*place) && !symbol_pattern_check(*place, &error))
            return refuse(call, "--symbols: %s", error.message);
        if (!is_url(*place) && !check_exists(call, "symbols", *place))
            return false;
        *vector_add(is_url(*place) ? &fetcher->patterns : &analyzer->symbols) = *place;
    }
    analyzer->sysroot = flag_text(call, "sysroot");
    fetcher->debuginfod = setting(&options->arena, "DEBUGINFOD_URLS", NULL);
    fetcher->cache.folder = flag_text(call, "symbol-cache") ?: symbol_cache_default_folder(&options->arena);
    return check_exists(call, "sysroot", analyzer->sysroot) &&
           flag_size(call, "symbol-cache-limit", 1, &fetcher->cache.limit);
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
        .pipeline = {.worker.memory_limit = 4 * GIB,
                     .fetcher = {.cache.limit = 10 * GIB, .warn = progress_warn},
                     .time_limit = 2 * MINUTE},
        .spool_limit = 16 * GIB,
        .failed = progress_failure,
    };
    struct worker_options *worker = &options->pipeline.worker;
    int64_t jobs = default_jobs();
    if (!flag_facts(call, &options->flags) || !flag_path_patterns(call, &options->path_patterns) ||
        !read_symbols(call, options) || !flag_integer(call, "jobs", 1, POOL_MOST_WORKERS, &jobs) ||
        !flag_size(call, "memory-limit", 16 * MIB, &worker->memory_limit) ||
        !flag_duration(call, "time-limit", &options->pipeline.time_limit) ||
        !flag_http_options(call, &options->http) || !flag_size(call, "spool-limit", 1, &options->spool_limit))
        return false;
    options->pipeline.jobs = jobs;
    worker->analyzer.most_debug_bytes = worker->memory_limit / 2;
    return true;
}
