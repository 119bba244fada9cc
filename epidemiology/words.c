#include "epidemiology/words.h"

#include "base/text.h"
#include "epidemiology/window.h"

#include <inttypes.h>
#include <math.h>

PRINTF_LIKE(1, 2) static struct phrase phrase_of(const char *format, ...)
{
    struct phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    return phrase;
}

struct phrase in_thousands(uint64_t number)
{
    return number < 1000 ? phrase_of("%" PRIu64, number)
                         : phrase_of("%s,%03" PRIu64, in_thousands(number / 1000).text, number % 1000);
}

struct phrase rounded(double value)
{
    if (value > 0 && value < 0.001)
        return phrase_of("under 0.001");
    return fabs(value) < 9.95 ? phrase_of("%.2g", value) : phrase_of("%.0f", value);
}

struct phrase date_of(int64_t time)
{
    char text[TIME_TEXT_SIZE];
    return phrase_of("%.10s", time_to_text(time, text));
}

struct phrase counted(uint64_t count, const char *noun)
{
    return phrase_of("%s %s%s%s", in_thousands(count).text, noun,
                     count != 1 && text_ends_with(noun, "sh") ? "e" : "", plural(count));
}

struct phrase chance_of(double p)
{
    if (p < 1e-9)
        return phrase_of("under 1 in a billion");
    double unit = pow(10, floor(log10(1 / p)));
    return phrase_of("1 in %s", in_thousands((uint64_t)(floor(1 / p / unit) * unit)).text);
}

const char *list_joint(size_t index, size_t count)
{
    return !index ? "" : index + 1 < count ? ", " : " and ";
}

json_t *text_json(const char *text)
{
    json_t *string = text ? json_string(text) : NULL;
    return string ? string : json_null();
}

json_t *time_json(int64_t time)
{
    char text[TIME_TEXT_SIZE];
    return time == INT64_MIN || time == INT64_MAX ? json_null() : json_string(time_to_text(time, text));
}

json_t *number_json(double value)
{
    return isfinite(value) ? json_real(strtod(phrase_of("%.6g", value).text, NULL)) : json_null();
}

void write_text_member(struct buffer *out, const char *key, const char *text)
{
    json_text_key(out, key);
    json_text_stored_string(out, text);
}

void write_time_member(struct buffer *out, const char *key, int64_t time)
{
    json_text_key(out, key);
    json_text_number(out, FIELD_TIME, (struct maybe){time, time != INT64_MIN && time != INT64_MAX});
}

/* Without its ".0", a whole one would be read back as an integer. */
static void write_real(struct buffer *out, double value)
{
    struct phrase digits = isfinite(value) ? phrase_of("%.6g", value) : (struct phrase){"null"};
    json_text_raw(out, digits.text);
    if (isfinite(value) && !strpbrk(digits.text, ".e"))
        buffer_append_text(out, ".0");
}

void write_real_member(struct buffer *out, const char *key, double value)
{
    json_text_key(out, key);
    write_real(out, value);
}

void write_count_member(struct buffer *out, const char *key, int64_t count)
{
    json_text_key(out, key);
    json_text_integer(out, count);
}

void write_interval_member(struct buffer *out, const char *key, double low, double high)
{
    json_text_key(out, key);
    json_text_raw(out, "[");
    write_real(out, low);
    write_real(out, high);
    buffer_append_text(out, "]");
}

void write_flag_member(struct buffer *out, const char *key, bool flag)
{
    json_text_key(out, key);
    json_text_raw(out, flag ? "true" : "false");
}

int64_t moment_at(const json_t *object, const char *key)
{
    struct maybe time = time_at(object, key);
    return time.known ? time.value : NO_TIME;
}

json_t *object_of(const struct json_member *members)
{
    json_t *object = json_object();
    for (; members->key; members++)
        if (members->value)
            json_object_set_new_nocheck(object, members->key, members->value);
    return object;
}

void count_member(json_t *object, const char *key, int64_t more)
{
    json_t *count = json_object_get(object, key);
    if (count)
        json_integer_set(count, json_integer_value(count) + more);
    else
        json_object_set_new(object, key, json_integer(more));
}

int64_t count_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

double real_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

struct maybe time_at(const json_t *object, const char *key)
{
    int64_t time;
    return json_member_text(object, key) && time_parse(json_member_text(object, key), &time, NULL)
               ? known(time)
               : (struct maybe){0};
}
