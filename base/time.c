#include "base/time.h"

#include "base/text.h"

#include <ctype.h>

enum { FIRST_YEAR = 1970, LAST_YEAR = 2199 };

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return time_from_timespec(now);
}

int64_t time_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

int64_t time_monotonic(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t time_from_timespec(struct timespec time)
{
    const int64_t most = INT64_MAX / SECOND - 1;
    return MIN(MAX(time.tv_sec, -most), most) * SECOND + time.tv_nsec / 1000;
}

struct timespec time_to_timespec(int64_t time)
{
    return (struct timespec){time / SECOND, time % SECOND * 1000};
}

/* Writes `count` digits and the character after them, and gives the end. */
static char *write_digits(char *out, int value, int count, char after)
{
    for (int i = count; i-- > 0; value /= 10)
        out[i] = (char)('0' + value % 10);
    out[count] = after;
    return out + count + 1;
}

/* strftime would take several times as long, and `export` prints millions. */
char *time_to_text(int64_t time, char out[TIME_TEXT_SIZE])
{
    const int64_t end_of_9999 = 253402300799 * SECOND;
    time = MIN(MAX(time, 0), end_of_9999);
    time_t seconds = time / SECOND;
    struct tm parts;
    gmtime_r(&seconds, &parts);
    char *end = write_digits(out, parts.tm_year + 1900, 4, '-');
    end = write_digits(end, parts.tm_mon + 1, 2, '-');
    end = write_digits(end, parts.tm_mday, 2, 'T');
    end = write_digits(end, parts.tm_hour, 2, ':');
    end = write_digits(end, parts.tm_min, 2, ':');
    end = write_digits(end, parts.tm_sec, 2, '.');
    end = write_digits(end, (int)(time % SECOND), 6, '0');
    while (end[-1] == '0')
        end--;
    memcpy(end[-1] == '.' ? end - 1 : end, "Z", 2);
    return out;
}

/* Each reader returns the text after what it read, or NULL. */

static const char *read_fraction(const char *at, int64_t *microseconds)
{
    if ((*at != '.' && *at != ',') || !isdigit((unsigned char)at[1]))
        return at;
    at++;
    for (int64_t place = SECOND / 10; isdigit((unsigned char)*at); place /= 10)
        *microseconds += (*at++ - '0') * place;
    return at;
}

static const char *read_zone(const char *at, int64_t *offset)
{
    at += strspn(at, " ");
    if (!strncasecmp(at, "UTC", 3) || !strncasecmp(at, "GMT", 3))
        at += 3;
    else if (toupper((unsigned char)*at) == 'Z')
        return at + 1;
    if (*at != '+' && *at != '-')
        return at;
    struct tm parts = {0};
    at = strptime(at, "%z", &parts);
    *offset = parts.tm_gmtoff * SECOND;
    /* Go prints the zone's name after the offset, where it adds nothing. */
    size_t letters = at && *at == ' ' ? strspn(at + 1, ASCII_LETTERS) : 0;
    return letters >= 3 ? at + 1 + letters : at;
}

static const char *read_first_of(const char *at, const char *const *formats, struct tm *parts)
{
    for (; *formats; formats++) {
        struct tm tried = *parts;
        const char *rest = strptime(at, *formats, &tried);
        if (rest && tried.tm_year + 1900 >= FIRST_YEAR && tried.tm_year + 1900 <= LAST_YEAR) {
            *parts = tried;
            return rest;
        }
    }
    return NULL;
}

static bool read_clock_and_zone(const char *at, struct tm parts, int64_t *time)
{
    static const char *const CLOCKS[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M",
                                         "%H-%M-%S",    "%H%M%S",   NULL};
    int64_t fraction = 0, offset = 0;
    at += strspn(at, "Tt_, ");
    at += *at == '-';
    if (isdigit((unsigned char)*at) && !(at = read_first_of(at, CLOCKS, &parts)))
        return false;
    at = read_zone(read_fraction(at, &fraction), &offset);
    if (!at || *at)
        return false;

    struct tm midnight = {.tm_year = parts.tm_year, .tm_mon = parts.tm_mon, .tm_mday = parts.tm_mday};
    timegm(&midnight);
    if (midnight.tm_mday != parts.tm_mday)
        return false; /* 30 February */
    *time = timegm(&parts) * SECOND + fraction - offset;
    return true;
}

static bool read_dated(const char *text, const char *const *dates, int64_t *time)
{
    struct tm parts = {0};
    const char *rest = read_first_of(text, dates, &parts);
    return rest && read_clock_and_zone(rest, parts, time);
}

static bool read_epoch(const char *text, int64_t *time)
{
    size_t digits = strspn(text, DECIMAL_DIGITS);
    int64_t fraction = 0;
    if (digits < 9 || digits > 19 || *read_fraction(text + digits, &fraction))
        return false;
    uint64_t value = strtoull(text, NULL, 10);
    if (digits <= 10)
        value = value * SECOND + (uint64_t)fraction;
    else if (digits == 13)
        value *= 1000;
    else if (digits == 19)
        value /= 1000;
    else if (digits != 16)
        return false;
    if (value >= (uint64_t)(LAST_YEAR - FIRST_YEAR + 1) * 365 * DAY)
        return false;
    *time = (int64_t)value;
    return true;
}

bool time_parse(const char *text, int64_t *time, struct error *error)
{
    static const char *const PLAIN[] = {"%Y-%m-%d",
                                        "%Y/%m/%d",
                                        "%d.%m.%Y",
                                        "%d %b %Y",
                                        "%d-%b-%Y",
                                        "%b %d, %Y",                /* spreadsheets */
                                        "%a, %d %b %Y",             /* HTTP */
                                        "%a %Y-%m-%d",              /* systemd */
                                        "%a %b %d %H:%M:%S %Y",     /* apport */
                                        "%a %b %d %H:%M:%S UTC %Y", /* date -u */
                                        NULL};
    static const char *const PACKED[] = {"%Y%m%d", NULL};
    static const char *const DAY_FIRST[] = {"%d/%m/%Y", "%d-%m-%Y", NULL};
    static const char *const MONTH_FIRST[] = {"%m/%d/%Y", "%m-%d-%Y", NULL};
    char copy[80];
    if (strlen(text) >= sizeof copy)
        return failure(error, "'%.40s...' is too long to be a time", text);
    const char *trimmed = text_trim(memcpy(copy, text, strlen(text) + 1));
    size_t digits = strspn(trimmed, DECIMAL_DIGITS);
    if (read_epoch(trimmed, time) || read_dated(trimmed, digits == 8 || digits == 14 ? PACKED : PLAIN, time))
        return true;

    int64_t day_first, month_first;
    bool by_day = read_dated(trimmed, DAY_FIRST, &day_first);
    bool by_month = read_dated(trimmed, MONTH_FIRST, &month_first);
    if (by_day && by_month && day_first != month_first)
        return failure(error, "'%s' could be day/month or month/day; write it as YYYY-MM-DD", trimmed);
    if (!by_day && !by_month)
        return failure(error, "'%s' is not a time; write it like 2026-03-01T10:00:00Z", trimmed);
    *time = by_day ? day_first : month_first;
    return true;
}

static const char *read_unit(const char *at, int64_t *unit)
{
    static const struct {
        int64_t length;
        const char *names[6];
    } UNITS[] = {
        {SECOND / 1000, {"ms"}},
        {SECOND, {"s", "sec", "secs", "second", "seconds"}},
        {MINUTE, {"m", "min", "mins", "minute", "minutes"}},
        {HOUR, {"h", "hr", "hrs", "hour", "hours"}},
        {DAY, {"d", "day", "days"}},
        {7 * DAY, {"w", "week", "weeks"}},
    };
    char word[16];
    size_t letters = strspn(at, ASCII_LETTERS);
    snprintf(word, sizeof word, "%.*s", (int)MIN(letters, sizeof word - 1), at);
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (text_among(text_lower(word), UNITS[i].names)) {
            *unit = UNITS[i].length;
            return at + letters;
        }
    return NULL;
}

/* Adds one number and its unit to `total`. A comma is no decimal mark here: "1,500ms" has two readings. */
static const char *read_duration_part(const char *at, __int128 *total)
{
    size_t digits = strspn(at, DECIMAL_DIGITS);
    int64_t millionths = 0, unit;
    if (!digits || digits > 12 || at[digits] == ',')
        return NULL;
    const char *rest = read_fraction(at + digits, &millionths);
    if (!(rest = read_unit(rest + (*rest == ' '), &unit)))
        return NULL;
    *total += ((__int128)strtoll(at, NULL, 10) * SECOND + millionths) * unit / SECOND;
    return rest + (*rest == ' ');
}

bool duration_parse(const char *text, int64_t *duration)
{
    __int128 total = 0;
    do {
        if (!(text = read_duration_part(text, &total)) || total > 36500000 * DAY)
            return false;
    } while (*text);
    *duration = (int64_t)total;
    return true;
}

bool time_parse_or_ago(const char *text, int64_t *time, struct error *error)
{
    int64_t ago;
    if (!duration_parse(text, &ago))
        return time_parse(text, time, error);
    *time = time_now() - ago;
    return true;
}
