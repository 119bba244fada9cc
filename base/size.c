#include "base/size.h"

#include <ctype.h>
#include <strings.h>

static const char UNITS[] = "KMGTP";

static double bytes_in(const char *unit)
{
    return (double)(KIB << 10 * (unit - UNITS));
}

bool size_parse(const char *text, uint64_t *bytes)
{
    char *rest;
    double size = strtod(text, &rest);
    rest += *rest == ' ';
    const char *unit = *rest ? strchr(UNITS, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        size *= bytes_in(unit);
        rest += 1 + (rest[1] == 'i');
    }
    if (!isdigit((unsigned char)*text) || (*rest && strcasecmp(rest, "B")) || size >= 0x1p62)
        return false;
    *bytes = (uint64_t)size;
    return true;
}

struct size_text size_text(uint64_t bytes)
{
    struct size_text size;
    const char *unit = UNITS;
    while (unit[1] && (double)bytes >= bytes_in(unit + 1))
        unit++;
    if (bytes < KIB)
        snprintf(size.text, sizeof size.text, "%d B", (int)bytes);
    else
        snprintf(size.text, sizeof size.text, "%.1f %ciB", (double)bytes / bytes_in(unit), *unit);
    return size;
}
