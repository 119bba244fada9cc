/* The flags of the commands that read cores. */
#pragma once

#include "cli/flags/values.h"
#include "ingest/runs/reading.h"

/* Rows for a command's table of flags. */
// clang-format off
#define PATH_PATTERN_FLAG \
    {"path-pattern", "PATTERN", "read facts from the end of each path, as in '{region}/{host}/{time}/*'; repeatable"}
#define LABEL_FLAG \
    {"label", "KEY=VALUE", "an attribute of the crashes, such as region=eu; repeatable"}
#define SOURCE_FLAGS \
    {"host", "NAME", "the host that the cores come from"}, \
    {"time", "TIME", "when the crashes happened, or how long ago"}, \
    {"cpu", "N", "the logical CPU that they happened on"}, \
    {"cpu-model", "NAME", "the model of that CPU"}, \
    LABEL_FLAG, \
    PATH_PATTERN_FLAG, \
    {"spool-limit", "SIZE", "the most to spool from standard input (default: 16G)"}
#define ROOT_FLAG \
    {"root", "DIR", "where the host's proc, sys and etc are (default: /)"}
#define HTTP_FLAGS \
    {"retries", "N", "how often to repeat a request that fails (default: 5)"}, \
    {"timeout", "DURATION", "how long a server may be silent (default: 30s)"}
#define SYMBOL_CACHE_FLAGS \
    {"symbol-cache", "DIR", "where to keep fetched and unpacked symbols (default: ~/.cache/epicore/symbols)"}, \
    {"symbol-cache-limit", "SIZE", "how large that may grow (default: 10G)"}
#define WORKER_FLAGS \
    {"sysroot", "DIR", "where the paths that the cores record are rooted"}, \
    SYMBOL_CACHE_FLAGS, \
    {"jobs", "N", "how many cores to analyze at once (default: the number of CPUs, up to 16)"}, \
    {"memory-limit", "SIZE", "the most memory for each job (default: 4G)"}, \
    {"time-limit", "DURATION", "how long a job may go without progress (default: 2m)"}, \
    HTTP_FLAGS
// clang-format on

/* Like those of values.h, these print a usage error and return false on a bad value. */
MUST_CHECK bool flag_reading_options(const struct invocation *call, struct reading_options *options);
MUST_CHECK bool flag_facts(const struct invocation *call, struct facts *facts);
MUST_CHECK bool flag_http_options(const struct invocation *call, struct http_options *options);
MUST_CHECK bool flag_path_patterns(const struct invocation *call, text_list *patterns);
MUST_CHECK bool flag_symbol_cache(const struct invocation *call, struct arena *arena,
                                  struct symbol_cache *cache);
