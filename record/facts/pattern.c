#include "record/facts/pattern.h"

#include "base/text.h"

enum { MOST_KEYS = 32, MOST_PATTERN_BYTES = 1024, MOST_STEPS = 20000 };

struct pattern_match {
    const char *key, *value;
    size_t key_size, value_size;
};

struct match {
    struct pattern_match captures[MOST_KEYS];
    size_t count, steps;
    struct facts *facts;
};

static const char *const TIME_PARTS[] = {"time", "date",   "year",   "month", "day",
                                         "hour", "minute", "second", NULL};
enum {
    TIME,
    DATE,
    YEAR,
    MONTH,
    DAY_OF_MONTH,
    HOUR_OF_DAY,
    MINUTE_OF_HOUR,
    SECOND_OF_MINUTE,
    TIME_PART_COUNT
};

bool pattern_check(const char *pattern, struct error *error)
{
    static const char KEY[] = ASCII_LETTERS DECIMAL_DIGITS "_-.";
    size_t keys = 0;
    if (strlen(pattern) > MOST_PATTERN_BYTES)
        return failure(error, "longer than %d bytes", MOST_PATTERN_BYTES);
    for (const char *at = pattern; (at = strpbrk(at, "{}")); at++, keys++) {
        size_t length = strspn(at + 1, KEY);
        if (*at == '}' || !length || at[length + 1] != '}')
            return failure(error, "'%s' needs a key in braces, such as {host}, at '%s'", pattern, at);
        at += length + 1;
    }
    if (!keys || keys > MOST_KEYS)
        return failure(error, "'%s' must have 1 to %d keys, such as {host}", pattern, MOST_KEYS);
    bool year = strstr(pattern, "{year}"), month = strstr(pattern, "{month}"), day = strstr(pattern, "{day}");
    if (year != month || year != day)
        return failure(error, "'%s' needs all of {year}, {month} and {day}, or none", pattern);
    return true;
}

/* The time as one text, from whichever parts the pattern has; "" for none. */
static const char *join_time(struct arena *arena, const char *const parts[TIME_PART_COUNT])
{
    const char *date = parts[YEAR] ? arena_format(arena, "%s-%s-%s", parts[YEAR], parts[MONTH] ?: "",
                                                  parts[DAY_OF_MONTH] ?: "")
                                   : parts[DATE];
    const char *clock = parts[HOUR_OF_DAY]
                            ? arena_format(arena, "%s:%s:%s", parts[HOUR_OF_DAY],
                                           parts[MINUTE_OF_HOUR] ?: "00", parts[SECOND_OF_MINUTE] ?: "00")
                            : parts[TIME];
    return arena_format(arena, "%s %s", date ?: "", clock ?: "");
}

static bool accept(const struct match *match)
{
    GUARD(facts_release) struct facts found = {0};
    const char *parts[TIME_PART_COUNT] = {0};
    struct error unfit;
    for (const struct pattern_match *each = match->captures; each < match->captures + match->count; each++) {
        const char *key = arena_copy_span(&found.arena, each->key, each->key_size);
        const char *value = arena_copy_span(&found.arena, each->value, each->value_size);
        size_t part = 0;
        while (TIME_PARTS[part] && strcmp(TIME_PARTS[part], key))
            part++;
        if (TIME_PARTS[part])
            parts[part] = value;
        else if (!facts_add(&found, ORIGIN_PATH_PATTERN, key, value, &unfit))
            return false;
    }
    /* Under a folder for the day, {time} may be the clock alone or a whole time. */
    if (!facts_add(&found, ORIGIN_PATH_PATTERN, "time", join_time(&found.arena, parts), &unfit) &&
        !(parts[TIME] && facts_add(&found, ORIGIN_PATH_PATTERN, "time", parts[TIME], &unfit)))
        return false;
    facts_append(match->facts, &found);
    return true;
}

static bool fits(struct match *match, const char *pattern, const char *path);

/* The longest value is tried first, so that `{host}-{pid}` leaves a host its own hyphens. */
static bool key_fits(struct match *match, const char *pattern, const char *path)
{
    const char *end = strchr(pattern, '}');
    struct pattern_match *capture = &match->captures[match->count++];
    *capture = (struct pattern_match){pattern + 1, path, end - pattern - 1, strcspn(path, "/")};
    for (; capture->value_size; capture->value_size--)
        if (fits(match, end + 1, path + capture->value_size))
            return true;
    match->count--;
    return false;
}

static bool star_fits(struct match *match, const char *pattern, const char *path)
{
    size_t stars = strspn(pattern, "*"), most = stars > 1 ? strlen(path) : strcspn(path, "/");
    if (stars > 1 && pattern[stars] == '/' && fits(match, pattern + stars + 1, path))
        return true;
    for (size_t length = 0; length <= most; length++)
        if (fits(match, pattern + stars, path + length))
            return true;
    return false;
}

static bool fits(struct match *match, const char *pattern, const char *path)
{
    if (++match->steps > MOST_STEPS)
        return false;
    for (; *pattern && *pattern != '{' && *pattern != '*'; pattern++, path++)
        if (*pattern != *path)
            return false;
    if (!*pattern)
        return !*path && accept(match);
    return (*pattern == '{' ? key_fits : star_fits)(match, pattern, path);
}

/* Tries the shortest tail of the path first. */
static bool tail_fits(const char *pattern, const char *path, struct facts *facts)
{
    struct match match = {.facts = facts};
    for (size_t start = strlen(path); start--;)
        if ((!start || path[start - 1] == '/') && fits(&match, pattern, path + start))
            return true;
    return false;
}

bool patterns_match(const text_list *patterns, const char *path, struct facts *facts)
{
    FOR_EACH (pattern, patterns)
        if (tail_fits(*pattern, path, facts))
            return true;
    return false;
}
