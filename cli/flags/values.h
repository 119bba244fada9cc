/* The values of flags, and the rules between flags. Each kind of value is spelled one way, and each kind of
 * mistake has one wording. A reader leaves `value` alone if the flag was not given. On a mistake all of these
 * print a usage error and return false: then return EXIT_USAGE. */
#pragma once

#include "cli/command.h"

/* N. */
MUST_CHECK bool flag_integer(const struct invocation *call, const char *name, int64_t least, int64_t most,
                             int64_t *value);
/* SIZE: "500M", "2GiB", "1.5T" or a number of bytes; the units are powers of 1024. */
MUST_CHECK bool flag_size(const struct invocation *call, const char *name, uint64_t least, uint64_t *value);
/* DURATION: "90s", "1.5h", or a number of seconds; above 0, and up to a year. */
MUST_CHECK bool flag_duration(const struct invocation *call, const char *name, int64_t *value);
/* The same, within bounds that are spelled as durations are. */
MUST_CHECK bool flag_duration_within(const struct invocation *call, const char *name, const char *least,
                                     const char *most, int64_t *value);
/* TIME: a time, or how long ago ("24h"). */
MUST_CHECK bool flag_time(const struct invocation *call, const char *name, int64_t *value);

/* "--NAME: 'VALUE' is not WANTED". For an argument, `name` is NULL. Returns false. */
bool refuse_value(const struct invocation *call, const char *name, const char *value, const char *wanted, ...)
    PRINTF_LIKE(4, 5);
/* The value must be one of `choices`, as in "open|resolved". */
MUST_CHECK bool check_choice(const struct invocation *call, const char *name, const char *value,
                             const char *choices);
/* A file or folder that a flag names for reading must be there. */
MUST_CHECK bool check_path(const struct invocation *call, const char *name, const char *path);
/* The same, for each value of the flag. */
MUST_CHECK bool flag_paths_exist(const struct invocation *call, const char *name);

/* "--NAME does not go with --OTHER" */
MUST_CHECK bool flag_excludes(const struct invocation *call, const char *name, const char *other);
/* "--NAME needs --OTHER" */
MUST_CHECK bool flag_needs(const struct invocation *call, const char *name, const char *other);
