#include "record/facts/spellings.h"

#include "record/json.h"

#include <ctype.h>
#include <strings.h>

const char *const HOST_SPELLINGS[] = {"host", "node_hostname", "hostname", "node", "node_name", NULL};
const char *const TIME_SPELLINGS[] = {"time",     "timestamp",          "crash_time", "crashed_at",
                                      "datetime", "coredump_timestamp", "date",       NULL};
const char *const CPU_SPELLINGS[] = {"cpu", "logical_cpu", "cpu_number", NULL};
const char *const CPU_MODEL_SPELLINGS[] = {"cpu_model", "cpu_model_name", "processor_model", NULL};
const char *const FROM_SPELLINGS[] = {
    "from",    "start",      "started",  "start_time",  "start_date",
    "created", "created_at", "launched", "launch_time", "metadata.creation_timestamp",
    NULL};
const char *const UNTIL_SPELLINGS[] = {"until",    "to",         "end",           "ended",      "end_time",
                                       "end_date", "terminated", "terminated_at", "deleted_at", NULL};
const char *const CPUS_SPELLINGS[] = {
    "cpus",     "vcpus",          "vcpu",         "cpu_count",           "vcpu_count",
    "num_cpus", "number_of_cpus", "logical_cpus", "status.capacity.cpu", NULL};
const char *const WEIGHT_SPELLINGS[] = {"weight", NULL};
const char *const PRICE_SPELLINGS[] = {"price",
                                       "price_per_hour",
                                       "price_hour",
                                       "price_hr",
                                       "price_h",
                                       "hourly_price",
                                       "price_per_host_hour",
                                       "cost_per_hour",
                                       "cost_hour",
                                       "cost_hr",
                                       "cost_h",
                                       "hourly_cost",
                                       NULL};

/* The sign for percent counts, because "CPU %" is a load and not the number of a CPU. */
static bool counts(char character)
{
    return isalnum((unsigned char)character) || character == '%';
}

static bool starts_with_unit(const char *text)
{
    static const char *const UNITS[] = {"utc", "usd", "eur", "gbp"};
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (!strncasecmp(text, UNITS[i], 3) && !counts(text[3]))
            return true;
    return false;
}

static const char *next_that_counts(const char *text)
{
    while (*text && !counts(*text)) {
        text++;
        if (starts_with_unit(text))
            text += 3;
    }
    return text;
}

bool key_is(const char *key, const char *name)
{
    /* Each cell of a table is compared with dozens of names, and nearly all differ at once. */
    if (*key >= 'a' && *key <= 'z' && *name >= 'a' && *name <= 'z' && *key != *name)
        return false;
    for (;; key++, name++) {
        key = next_that_counts(key);
        name = next_that_counts(name);
        if (!*key || tolower((unsigned char)*key) != *name)
            return !*key && !*name;
    }
}

int key_rank(const char *key, const char *const *names)
{
    for (int rank = 0; names[rank]; rank++)
        if (key_is(key, names[rank]))
            return rank;
    return -1;
}

const char *json_spelled_key(const json_t *object, const char *const *names)
{
    if (json_object_get(object, *names))
        return *names;
    for (const char *const *name = names; *name; name++)
        FOR_EACH_KEY (key, value, object)
            if (key_is(key, *name))
                return key;
    return *names;
}

char *json_scalar_text(struct arena *arena, const json_t *value)
{
    if (json_is_string(value))
        return arena_copy(arena, json_string_value(value));
    if (json_is_integer(value))
        return arena_format(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_real(value))
        return arena_format(arena, "%.16g", json_real_value(value));
    return json_is_boolean(value) ? arena_copy(arena, json_is_true(value) ? "true" : "false") : NULL;
}

bool key_suggests_secrets(const char *key)
{
    static const char *const PARTS[] = {"cmdline",    "commandline", "command_line", "argv",
                                        "password",   "passwd",      "secret",       "token",
                                        "credential", "apikey",      "api_key",      "authorization"};
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        if (strcasestr(key, PARTS[i]))
            return true;
    return key_among(key, (const char *const[]){"args", "environ", "coredump_environ", "proc_environ", NULL});
}
