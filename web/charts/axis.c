#include "web/charts/axis.h"

#include "base/time.h"

enum { FEWEST_BUCKETS = 12, OUTLIERS_ONE_IN = 50, SQUASH = 5 };

struct day {
    int64_t number, crashes;
};
typedef VECTOR(struct day) day_list;

/* The first and last day to show. */
static void trim_outliers(const day_list *days, int64_t *first, int64_t *last)
{
    int64_t total = 0;
    FOR_EACH (day, days)
        total += day->crashes;
    const struct day *low = days->items, *high = low + days->count - 1;
    for (int64_t left = total / OUTLIERS_ONE_IN; left >= low->crashes; low++)
        left -= low->crashes;
    for (int64_t left = total / OUTLIERS_ONE_IN; left >= high->crashes; high--)
        left -= high->crashes;
    int64_t reach = SQUASH * MAX(high->number - low->number, 7);
    *first = low->number;
    *last = high->number;
    FOR_EACH (day, days)
        if (day->number >= low->number - reach && day->number <= high->number + reach) {
            *first = MIN(*first, day->number);
            *last = MAX(*last, day->number);
        }
}

static struct axis axis_over(int64_t first, int64_t last)
{
    static const struct axis STEPS[] = {{0, MINUTE, 0, "minute"},
                                        {0, 10 * MINUTE, 0, "10 minutes"},
                                        {0, HOUR, 0, "hour"},
                                        {0, 4 * HOUR, 0, "4 hours"},
                                        {0, DAY, 0, "day"},
                                        {0, 2 * DAY, 0, "2 days"},
                                        {0, 7 * DAY, 0, "week"},
                                        {0, 28 * DAY, 0, "4 weeks"},
                                        {0, 364 * DAY, 0, "52 weeks"},
                                        {0, 3640 * DAY, 0, "520 weeks"}};
    struct axis axis = {0};
    for (size_t i = 0; i < COUNT_OF(STEPS) && (!axis.step || axis.buckets > MOST_BUCKETS); i++) {
        axis = STEPS[i];
        axis.start = first - first % MIN(axis.step, DAY);
        axis.buckets = (int)MIN((last - axis.start) / axis.step + 1, MOST_BUCKETS + 1);
    }
    int padding = MAX(FEWEST_BUCKETS - axis.buckets, 0);
    axis.start -= padding * axis.step;
    axis.buckets = MIN(axis.buckets + padding, MOST_BUCKETS);
    return axis;
}

struct axis axis_of_table(const struct crash_table *table)
{
    GUARD(vector_release) day_list days = {0};
    FOR_EACH (crashes, &table->days.crashes)
        if (*crashes)
            *vector_add(&days) = (struct day){crashes - table->days.crashes.items, *crashes};
    if (!days.count)
        return (struct axis){.step = DAY, .unit = "day"};

    int64_t first, last;
    trim_outliers(&days, &first, &last);
    struct axis axis = axis_over(first * DAY, (last + 1) * DAY - 1);
    if (axis.step >= DAY)
        return axis;
    int64_t earliest = INT64_MAX, latest = 0;
    FOR_EACH_ROW (row, table)
        if (time_of(row) >= first * DAY && time_of(row) < (last + 1) * DAY) {
            earliest = MIN(earliest, time_of(row));
            latest = MAX(latest, time_of(row));
        }
    return earliest <= latest ? axis_over(earliest, latest) : axis;
}

struct axis axis_within(const struct axis *whole, struct window window, int64_t now)
{
    int64_t end = axis_end(whole), first = window.since == INT64_MIN ? whole->start : MAX(window.since, 0);
    /* A quiet night is worth drawing; the years since an old fleet's last crash are not. */
    bool ended_long_ago = now - end > end - first && end > first;
    int64_t last = window.until != INT64_MAX ? window.until : ended_long_ago ? end : MAX(now, end);
    return window_is_bounded(window) && whole->buckets && first < last ? axis_over(first, last - 1) : *whole;
}
