/* Times are microseconds since 1970 in UTC, as int64_t. */
#pragma once

#include "base/error.h"

#include <time.h>

#define SECOND ((int64_t)1000000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

int64_t time_now(void);
/* For intervals: it never steps. */
int64_t time_monotonic(void);

/* Stops at the ends of the range: a file's time can be anything. */
int64_t time_from_timespec(struct timespec time);
/* For a time or a duration that is not negative. */
struct timespec time_to_timespec(int64_t time);

enum { TIME_TEXT_SIZE = 32 };
/* RFC 3339, with a fraction only where there is one. Returns `out`. */
char *time_to_text(int64_t time, char out[TIME_TEXT_SIZE]);

/* Reads a time as people and tools spell it: RFC 3339 and its relatives (a space for the T, slashes or dots,
 * no separators, no seconds, no clock), month names, day or month first, AM and PM, and seconds to
 * nanoseconds since 1970. No zone means UTC. A date that could be read two ways (01/02/2026) is refused,
 * as is a year outside 1970 to 2199. */
MUST_CHECK bool time_parse(const char *text, int64_t *time, struct error *error);

/* "500ms", "90s", "1.5h", "1h30m", "7d", "2 weeks"; up to 100,000 years. A bare number is refused. */
MUST_CHECK bool duration_parse(const char *text, int64_t *duration);
/* A time, or a duration before now. */
MUST_CHECK bool time_parse_or_ago(const char *text, int64_t *time, struct error *error);
