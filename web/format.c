#include "web/format.h"

#include "base/text.h"
#include "base/time.h"

#include <ctype.h>
#include <math.h>
#include <time.h>

const char *format_count(struct arena *arena, int64_t count)
{
    return arena_copy(arena, in_thousands((uint64_t)count).text);
}

const char *format_crashes(struct arena *arena, int64_t count)
{
    return arena_copy(arena, counted((uint64_t)count, "crash").text);
}

const char *format_real(struct arena *arena, double value)
{
    if (!isfinite(value))
        return isnan(value) ? "–" : "∞";
    if (value >= 9.95 && value < 1e15)
        return format_count(arena, llround(value));
    return arena_format(arena, "%.2g", value);
}

const char *format_share(struct arena *arena, double share)
{
    if (isnan(share))
        return "–";
    if (share > 0 && share < 0.001)
        return "<0.1%";
    if (share < 1 && share > 0.995)
        return ">99%";
    return arena_format(arena, "%.*f%%", share > 0 && share < 0.0995, 100 * share);
}

const char *format_time(struct arena *arena, int64_t time, enum time_style style)
{
    static const struct {
        int start, end;
    } PARTS[] = {[AS_CLOCK] = {13, 18},
                 [AS_DAY] = {0, 6},
                 [AS_MONTH] = {3, 11},
                 [AS_DATE] = {0, 11},
                 [AS_MOMENT] = {0, 18}};
    char text[64] = "";
    time_t seconds = time / SECOND;
    struct tm parts;
    strftime(text, sizeof text, "%e %b %Y, %H:%M", gmtime_r(&seconds, &parts));
    text[PARTS[style].end] = '\0';
    return arena_copy(arena, text_trim(text + PARTS[style].start));
}

const char *format_date(struct arena *arena, struct maybe time)
{
    return time.known ? format_time(arena, time.value, AS_DATE) : "–";
}

const char *format_moment(struct arena *arena, struct maybe time)
{
    return time.known ? format_time(arena, time.value, AS_MOMENT) : "–";
}

const char *format_ago(struct arena *arena, int64_t time)
{
    int64_t ago = time_now() - time;
    if (ago < -MINUTE || ago >= 14 * DAY)
        return NULL;
    if (ago < MINUTE)
        return "just now";
    if (ago < 2 * DAY)
        return arena_format(arena, "%d %s ago", (int)(ago / (ago < HOUR ? MINUTE : HOUR)),
                            ago < HOUR ? "min" : "h");
    return arena_format(arena, "%d days ago", (int)(ago / DAY));
}

const char *format_sentence(struct arena *arena, const char *message)
{
    char *sentence = arena_format(arena, "%s%s", message, text_ends_with(message, ".") ? "" : ".");
    if (sentence[strcspn(sentence, " :")] != ':')
        *sentence = (char)toupper((unsigned char)*sentence);
    return sentence;
}
