#include "cli/flags/values.h"

#include "base/buffer.h"
#include "base/size.h"
#include "base/text.h"
#include "base/time.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

bool refuse_value(const struct invocation *call, const char *name, const char *value, const char *wanted, ...)
{
    struct error what;
    va_list arguments;
    va_start(arguments, wanted);
    error_vset(&what, wanted, arguments);
    va_end(arguments);
    return name ? refuse(call, "--%s: '%s' is not %s", name, value, what.message)
                : refuse(call, "'%s' is not %s", value, what.message);
}

bool flag_integer(const struct invocation *call, const char *name, int64_t least, int64_t most,
                  int64_t *value)
{
    const char *text = flag_text(call, name);
    int64_t number;
    if (!text)
        return true;
    if (!text_to_integer(text, &number) || number < least || number > most)

        return refuse_value(call, name, text, "a whole number from %" PRId64 " to %" PRId64, least, most);
    *value = number;
    return true;
}

bool flag_size(const struct invocation *call, const char *name, uint64_t least, uint64_t *value)
{
    const char *text = flag_text(call, name);
    uint64_t size;
    if (!text)
        return true;
    if (!size_parse(text, &size))
        return refuse_value(call, name, text, "a size such as 500M or 2G");
    if (size < least)
        return refuse_value(call, name, text, "a size of at least %s", size_text(least).text);
    *value = size;
    return true;
}

/* Negative if the text is no duration. */
static int64_t duration_of(const char *text)
{
    char *rest;
    double seconds = strtod(text, &rest);
    int64_t duration;
    if (isdigit((unsigned char)*text) && !*rest && seconds < 1e9)
        return (int64_t)(seconds * SECOND);
    return duration_parse(text, &duration) ? duration : -1;
}

bool flag_duration_within(const struct invocation *call, const char *name, const char *least,
                          const char *most, int64_t *value)
{
    const char *text = flag_text(call, name);
    if (!text)
        return true;
    int64_t duration = duration_of(text);
    if (duration < 0)
        return refuse_value(call, name, text, "a duration such as 30s or 5m");
    if (duration < duration_of(least) || duration > duration_of(most))
        return refuse_value(call, name, text, "a duration from %s to %s", least, most);
    *value = duration;
    return true;
}

bool flag_duration(const struct invocation *call, const char *name, int64_t *value)
{
    const char *text = flag_text(call, name);
    return text && !duration_of(text) ? refuse_value(call, name, text, "a duration above 0")
                                      : flag_duration_within(call, name, "0s", "365d", value);
}

bool flag_time(const struct invocation *call, const char *name, int64_t *value)
{
    const char *text = flag_text(call, name);
    struct error error;
    return !text || time_parse_or_ago(text, value, &error) ||
           refuse(call, "--%s: %s, or as how long ago, such as 7d", name, error.message);
}

bool check_choice(const struct invocation *call, const char *name, const char *value, const char *choices)
{
    GUARD(free) char *copy = must_copy(choices);
    GUARD(buffer_release) struct buffer listed = {.limit = KIB};
    for (char *rest = copy, *choice; (choice = strsep(&rest, "|"));) {
        if (text_equal(choice, value))
            return true;
        buffer_add_item(&listed, rest ? ", " : " or ", "%s", choice);
    }
    return refuse_value(call, name, value, "%s", buffer_text(&listed));
}

bool check_path(const struct invocation *call, const char *name, const char *path)
{
    return !access(path, R_OK) || refuse(call, "--%s: %s: %s", name, path, strerror(errno));
}

bool flag_paths_exist(const struct invocation *call, const char *name)
{
    GUARD(vector_release) text_list paths = flag_texts(call, name);
    FOR_EACH (path, &paths)
        if (!check_path(call, name, *path))
            return false;
    return true;
}

bool flag_excludes(const struct invocation *call, const char *name, const char *other)
{
    return !flag_given(call, name) || !flag_given(call, other) ||
           refuse(call, "--%s does not go with --%s", name, other);
}

bool flag_needs(const struct invocation *call, const char *name, const char *other)
{
    return !flag_given(call, name) || flag_given(call, other) || refuse(call, "--%s needs --%s", name, other);
}
