#include "triage/release_exposure.h"

#include "base/text.h"
#include "base/time.h"
#include "triage/queries.h"

enum { PERIODS = 200, AHEAD = 24 };
static const double LEAST_WEIGHT = 1e-7;

/* One stretch of the time that the crashes span. */
struct period {
    double fleet;       /* the inventory's exposure */
    double weight_step; /* how much more weight runs through all of it than through the one before */
    /* That crashed in each of the two releases, and in any other or none. */
    uint32_t hosts[RELEASE_SIDES + 1];
};

struct timetable {
    const struct crash_table *table;
    const member_list *members;
    const struct release_pair *pair;
    bool *programs; /* by name: whether it has either release */
    struct window span;
    struct window compared; /* from the first crash of either release to the last */
    int64_t step;
    struct period periods[PERIODS];
};

static bool is_counted(const bool *programs, const struct crash_row *row)
{
    return programs[crash_value(row, CRASH_PROGRAM)] && time_of(row) >= 0;
}

static void find_span(struct timetable *timetable, member_list *compared)
{
    size_t size = column_size(timetable->table, CRASH_PROGRAM);
    GUARD(free) struct window *seen = must_allocate(size, sizeof *seen); /* zeroes until it has a crash */
    const struct release_pair pair = *timetable->pair;
    member_list chosen = *compared;
    FOR_EACH_MEMBER (member, timetable->members) {
        struct window *own = &seen[crash_value(member, CRASH_PROGRAM)];
        int64_t time = time_of(member);
        if (time >= 0 && (!own->until || time < own->since))
            own->since = time;
        if (time >= own->until)
            own->until = time + 1;
        members_offer(&chosen, member, release_side_of(&pair, member) < RELEASE_SIDES);
    }
    *compared = chosen;
    struct window times = EMPTY_WINDOW;
    FOR_EACH_MEMBER (member, compared) {
        timetable->programs[crash_value(member, CRASH_PROGRAM)] = true;
        if (time_of(member) >= 0)
            times = (struct window){MIN(times.since, time_of(member)), MAX(times.until, time_of(member))};
    }
    timetable->compared = times;
    struct window span = EMPTY_WINDOW;
    for (size_t program = 0; program < size; program++)
        if (timetable->programs[program] && seen[program].until)
            span =
                (struct window){MIN(span.since, seen[program].since), MAX(span.until, seen[program].until)};
    timetable->span = span;
    timetable->step = MAX((int64_t)window_length(span) / PERIODS + 1, HOUR);
}

static int64_t period_start(const struct timetable *timetable, size_t period)
{
    return timetable->span.since + (int64_t)period * timetable->step;
}

static double hours_within(const struct timetable *timetable, size_t period, struct window window)
{
    int64_t since = period_start(timetable, period);
    return window_length(window_overlap(window, (struct window){since, since + timetable->step})) / HOUR;
}

static size_t period_at(const struct timetable *timetable, int64_t time)
{
    return (size_t)((time - timetable->span.since) / timetable->step);
}

/* The life lies within the span. It runs through all of its periods but the first and the last. */
static void add_life(struct timetable *timetable, struct window life, double weight)
{
    size_t first = period_at(timetable, life.since), last = period_at(timetable, life.until - 1);
    timetable->periods[first].fleet += weight * hours_within(timetable, first, life);
    if (first == last)
        return;
    timetable->periods[last].fleet += weight * hours_within(timetable, last, life);
    timetable->periods[first + 1].weight_step += weight;
    timetable->periods[last].weight_step -= weight;
}

/* A life without a finish lasts until the name's next one, which is the row before it. */
static bool read_inventory(struct timetable *timetable, struct store *store,
                           struct release_exposure *exposure, struct error *error)
{
    GUARD(buffer_release) struct buffer host = {.limit = MIB};
    int64_t next_start = INT64_MAX;
    struct query query = TRIAGE_QUERY(store, "release_exposure.sql:lives");
    while (query_next(&query)) {
        const char *name = column_text(&query, 0), *release = column_text(&query, 4);
        if (!text_equal(name, buffer_text(&host))) {
            buffer_truncate(&host, 0);
            buffer_append_text(&host, name);
            next_start = INT64_MAX;
        }
        struct maybe start = column_maybe(&query, 1), finish = column_maybe(&query, 2);
        struct window life = {start.known ? start.value : INT64_MIN,
                              finish.known ? finish.value : next_start};
        next_start = life.since;
        life = window_overlap(life, timetable->span);
        double weight = column_real(&query, 3);
        if (!(weight * window_length(life) > 0))
            continue;
        exposure->has_fleet = true;
        add_life(timetable, life, weight);
        for (enum release_side side = OLD_RELEASE; side < RELEASE_SIDES; side++)
            if (text_equal(release, timetable->pair->names[side]))
                exposure->hours[side] += weight * window_length(life) / HOUR;
    }
    return query_finish(&query, error);
}

/* A host counts once in a period, so that a crash loop does not pass for a rollout. A crash without a host
 * always counts. Before and after the two releases, it matters only whether anything crashed. */
static void count_hosts(struct timetable *timetable)
{
    GUARD(free) uint32_t *places = must_allocate(column_size(timetable->table, CRASH_HOST), sizeof *places);
    size_t hosts = (size_t)timetable->table->counts[CRASH_HOST].distinct + 1, met = 0;
    GUARD(free) uint8_t *sides_seen = must_allocate(PERIODS + 1, hosts);
    /* Crashes come nearly in order, so most are in the period of the one before. */
    size_t period = 0;
    int64_t since = timetable->span.since;
    /* A store of a byte could change anything that is behind a pointer, for all that the compiler knows. */
    const int64_t step = timetable->step;
    const struct release_pair pair = *timetable->pair;
    const bool *programs = timetable->programs;
    const struct window compared = timetable->compared;
    const member_list members = *timetable->members;
    for (size_t i = 0; i < members.count; i++) {
        const struct crash_row *member = members.items[i];
        if (!is_counted(programs, member))
            continue;
        if ((uint64_t)(time_of(member) - since) >= (uint64_t)step) {
            period = period_at(timetable, time_of(member));
            since = period_start(timetable, period);
        }
        if (since > compared.until || since + step <= compared.since) {
            timetable->periods[period].hosts[RELEASE_SIDES] = 1;
            continue;
        }
        __builtin_prefetch(
            &places[crash_value(members.items[MIN(i + AHEAD, members.count - 1)], CRASH_HOST)]);
        uint32_t host = crash_value(member, CRASH_HOST);
        if (host && !places[host])
            places[host] = (uint32_t)++met;
        enum release_side side = release_side_of(&pair, member);
        uint8_t *seen = &sides_seen[period * hosts + places[host]];
        __builtin_prefetch(seen + hosts); /* the next period's */
        timetable->periods[period].hosts[side] += !(*seen >> side & 1);
        *seen |= (host != 0) << side;
    }
}

/* Each period's exposure goes to the releases by their shares of the hosts that crashed in it. A quiet period
 * is like the one before. */
static void estimate(struct timetable *timetable, struct release_exposure *exposure)
{
    double shares[RELEASE_SIDES] = {0}, weight = 0;
    exposure->hours[OLD_RELEASE] = exposure->hours[NEW_RELEASE] = 0;
    if (!window_length(timetable->span))
        return;
    count_hosts(timetable);
    for (size_t i = 0; i < PERIODS; i++) {
        const struct period *period = &timetable->periods[i];
        double hours = hours_within(timetable, i, timetable->span);
        uint32_t all = period->hosts[OLD_RELEASE] + period->hosts[NEW_RELEASE] + period->hosts[RELEASE_SIDES];
        weight += period->weight_step;
        /* Rounding must not leave an exposure where no host ran. */
        if (weight < LEAST_WEIGHT)
            weight = 0;
        for (enum release_side side = OLD_RELEASE; side < RELEASE_SIDES; side++) {
            if (all)
                shares[side] = (double)period->hosts[side] / all;
            exposure->hours[side] +=
                shares[side] * (exposure->has_fleet ? period->fleet + weight * hours : hours);
        }
    }
}

bool release_exposure_of(struct store *store, const struct crash_table *table, const member_list *members,
                         member_list *compared, const struct release_pair *pair,
                         struct release_exposure *exposure, struct error *error)
{
    GUARD(free) bool *programs = must_allocate(column_size(table, CRASH_PROGRAM), sizeof *programs);
    struct timetable timetable = {table, members, pair, programs};
    *exposure = (struct release_exposure){0};
    find_span(&timetable, compared);
    if (!read_inventory(&timetable, store, exposure, error))
        return false;
    exposure->by_inventory = exposure->hours[OLD_RELEASE] > 0 && exposure->hours[NEW_RELEASE] > 0;
    if (!exposure->by_inventory)
        estimate(&timetable, exposure);
    return true;
}
