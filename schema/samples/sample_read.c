/* A sample from JSON. */
#include "schema/samples/sample.h"

#include "base/text.h"
#include "base/time.h"
#include "record/facts/spellings.h"

#include <math.h>

enum { MOST_LABEL_BYTES = 65536, MOST_HOST_CPUS = 65536 };

/* NAN for what is unknown. Prometheus gives numbers as strings. */
static bool read_number(const json_t *value, double *number)
{
    const char *text = json_string_value(value);
    char *end = NULL;
    *number = json_is_number(value) ? json_number_value(value) : NAN;
    if (!text)
        return !value || json_is_number(value) || json_is_null(value);
    if (!*text || !strncasecmp(text, "N/A", 3))
        return true;
    *number = strtod(text, &end);
    return !*end;
}

static bool read_text(const json_t *object, const char *key, struct arena *arena, const char **text,
                      struct error *error)
{
    const json_t *value = json_object_get(object, key);
    if (value && !json_is_null(value) && !json_is_string(value))
        return failure(error, "'%s' must be a string", key);
    if (json_string_length(value) > SAMPLE_MOST_TEXT)
        return failure(error, "'%s' is longer than %d bytes", key, SAMPLE_MOST_TEXT);
    char *given = json_is_string(value) ? text_trim(arena_copy(arena, json_string_value(value))) : NULL;
    if (given && *given)
        *text = given;
    return true;
}

static bool read_time(const json_t *object, const char *key, int64_t *time, struct error *error)
{
    const json_t *value = json_object_get(object, key);
    char digits[48];
    snprintf(digits, sizeof digits, json_number_value(value) < 1e11 ? "%.6f" : "%.0f",
             json_number_value(value));
    return !(json_is_string(value) || json_is_number(value)) ||
           time_parse(json_is_string(value) ? json_string_value(value) : digits, time, error) ||
           failure_within(error, "'%s'", key);
}

static bool read_labels(json_t *labels, struct arena *arena, const char **text, struct error *error)
{
    bool fit = !labels || json_is_null(labels) || json_is_object(labels);
    FOR_EACH_KEY (key, value, labels)
        fit = fit && json_is_string(value);
    GUARD(free)
    char *json = json_object_size(labels) ? json_dumps(labels, JSON_COMPACT | JSON_SORT_KEYS) : NULL;
    if (!fit || (json && strlen(json) > MOST_LABEL_BYTES))
        return failure(error, "'labels' must be an object of strings, of at most %d bytes", MOST_LABEL_BYTES);
    *text = arena_copy(arena, json);
    return true;
}

static bool read_inventory(const json_t *object, struct arena *arena, struct sample *sample,
                           struct error *error)
{
    if (!object || json_is_null(object))
        return true;
    struct self_description *self = arena_allocate(arena, 1, sizeof *self);
    double cpus;
    if (!json_is_object(object))
        return failure(error, "'inventory' must be an object");
    if (!read_number(json_object_get(object, "cpus"), &cpus) || cpus < 0 || cpus > MOST_HOST_CPUS)
        return failure(error, "inventory: 'cpus' must be a number up to %d", MOST_HOST_CPUS);
    self->cpus = isnan(cpus) ? 0 : (int64_t)cpus;
    sample->inventory = self;
    return (read_time(object, "from", &self->from, error) &&
            read_text(object, "machine", arena, &self->machine, error) &&
            read_text(object, "cpu_model", arena, &self->cpu_model, error) &&
            read_labels(json_object_get(object, "labels"), arena, &self->labels, error)) ||
           failure_within(error, "inventory");
}

static bool read_clocks(const json_t *object, struct sample *sample, struct error *error)
{
    if (!read_time(object, json_spelled_key(object, TIME_SPELLINGS), &sample->time, error))
        return false;
    double seconds;
    if (!read_number(json_object_get(object, "monotonic"), &seconds) || fabs(seconds) > 1e12)
        return failure(error, "'monotonic' must be the seconds since the boot");
    if (!isnan(seconds))
        sample->monotonic = known(llround(seconds * SECOND));
    return true;
}

static bool read_metrics(json_t *metrics, struct arena *arena, struct sample *sample, struct error *error)
{
    if (!json_is_object(metrics))
        return failure(error, "a sample needs 'metrics', an object of names and numbers");
    FOR_EACH_KEY (name, value, metrics) {
        double number;
        if (!read_number(value, &number))
            return failure(error, "%.200s is not a number", name);
        if (isfinite(number))
            sample_add(sample, arena_copy(arena, name), number);
    }
    return true;
}

bool sample_from_json(const json_t *object, const struct sample *defaults, struct arena *arena,
                      struct sample *sample, struct error *error)
{
    struct sample read = {0};
    if (defaults)
        read = (struct sample){defaults->host, defaults->time, defaults->boot_id};
    if (read_metrics(json_object_get(object, "metrics"), arena, &read, error) &&
        read_text(object, json_spelled_key(object, HOST_SPELLINGS), arena, &read.host, error) &&
        read_text(object, "boot_id", arena, &read.boot_id, error) && read_clocks(object, &read, error) &&
        read_inventory(json_object_get(object, "inventory"), arena, &read, error) &&
        sample_check(&read, error)) {
        *sample = read;
        return true;
    }
    sample_release(&read);
    return false;
}

/* Python writes NaN and Infinity as bare words, which JSON lacks. */
static void blank_bare_numbers(const char *text, size_t size, struct buffer *out)
{
    bool in_string = false;
    for (size_t at = 0, length; at < size; at += length) {
        const char *word = text[at] == 'N' ? "NaN" : text[at] == '-' ? "-Infinity" : "Infinity";
        bool bare = !in_string && size - at >= strlen(word) && !memcmp(text + at, word, strlen(word));
        length = bare ? strlen(word) : MIN(in_string && text[at] == '\\' ? 2U : 1U, size - at);
        in_string ^= text[at] == '"';
        buffer_append(out, bare ? "null" : text + at, bare ? strlen("null") : length);
    }
}

json_t *sample_json_load(const char *text, size_t size, struct error *error)
{
    json_error_t why;
    /* A 64-bit counter does not fit jansson's integers. */
    json_t *object = json_loadb(text, size, JSON_DECODE_INT_AS_REAL, &why);
    if (object)
        return object;
    GUARD(buffer_release) struct buffer mended = {.limit = 2 * size};
    blank_bare_numbers(text, size, &mended);
    if (!(object = json_loadb(buffer_text(&mended), mended.size, JSON_DECODE_INT_AS_REAL, &why)))
        error_set(error, "not JSON: %s", why.text);
    return object;
}

bool sample_parse(const char *text, size_t size, struct arena *arena, struct sample *sample,
                  struct error *error)
{
    GUARD(json_decref) json_t *object = sample_json_load(text, size, error);
    return object && sample_from_json(object, NULL, arena, sample, error);
}
