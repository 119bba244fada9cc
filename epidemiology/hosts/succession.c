/* A cloud hides its physical hosts, so a bad one shows as short-lived virtual machines in one place, each
 * beginning when the last has ended and each with too few crashes to convict it. */
#include "epidemiology/hosts/evidence.h"

#include "base/buffer.h"
#include "epidemiology/statistics.h"

#include <math.h>

#define LONGEST_LIFE (30 * DAY)
/* Beyond this, more sites on one member make the succession no less likely by chance. */
enum { MOST_SITES = 4 };
/* Each link could have had other gaps and numbers of sites, and the chain could have ended at it. */
static const double CHOICES_PER_LINK = 8;

struct guest {
    struct assessment *assessment;
    const char *place; /* a key of `places`, so equal places are one pointer */
    struct window alive;
    uint32_t sites;
};

struct succession_search {
    struct verdicts *verdicts;
    struct map places;
    VECTOR(struct guest) guests;        /* by place, then start */
    double load;                        /* of the whole fleet */
    int64_t sites;                      /* on machines that are not suspect */
    double first_links[MOST_SITES + 1]; /* see chance_of_chain; 0 until needed */
};

typedef VECTOR(struct guest *) chain;

static const char *place_of(struct map *places, const struct life *life)
{
    static const char *const KEYS[] = {
        "region", "location", "datacenter", "dc",  "site", "zone", "availability_zone",
        "az",     "cluster",  "cell",       "row", "rack", NULL};
    GUARD(buffer_release) struct buffer place = {.limit = MIB};
    for (const char *const *key = KEYS; *key; key++) {
        const char *value = trait_set_value(&life->traits, *key);
        if (value)
            buffer_add_item(&place, ", ", "%s %s", *key, value);
    }
    return map_add(places, buffer_text(&place), place.size)->key;
}

static int by_place_then_start(const void *first, const void *second)
{
    const struct guest *a = first, *b = second;
    return a->place != b->place ? strcmp(a->place, b->place) : COMPARE(a->alive.since, b->alive.since);
}

static void find_guests(struct succession_search *search)
{
    FOR_EACH (assessment, search->verdicts) {
        const struct life *life = assessment->machine->lives.items[0];
        uint32_t sites = assessment->tests[TEST_HARDWARE].sites;
        struct window alive = {life->alive.since,
                               MIN(life->alive.until, search->verdicts->population->span.until)};
        search->load += assessment->least_load;
        search->sites += assessment->verdict == VERDICT_SUSPECT ? 0 : sites;
        if (!assessment->machine->physical && life->age_known && window_length(alive) <= LONGEST_LIFE)
            *vector_add(&search->guests) = (struct guest){assessment, place_of(&search->places, life), alive,
                                                          assessment->own_build ? 0 : sites};
    }
    vector_sort(&search->guests, by_place_then_start);
}

/* A replacement may come up a little before the old one is gone. */
static int64_t overlap_allowed(const struct guest *guest)
{
    return MAX(HOUR, (int64_t)window_length(guest->alive) / 20);
}

/* Leaves room for a guest or two that did not crash. */
static struct guest *successor_of(struct succession_search *search, struct guest *guest)
{
    int64_t latest = guest->alive.until + MAX(DAY, 2 * (int64_t)window_length(guest->alive));
    for (struct guest *next = guest + 1; next < search->guests.items + search->guests.count; next++) {
        if (next->place != guest->place || next->alive.since > latest)
            break;
        if (next->sites && !next->assessment->succession &&
            next->alive.since >= guest->alive.until - overlap_allowed(guest))
            return next;
    }
    return NULL;
}

static double chance_of_sites(const struct succession_search *search, const struct guest *guest,
                              uint32_t sites, int64_t among)
{
    const struct assessment *assessment = guest->assessment;
    return beta_binomial_tail(MIN(sites, MOST_SITES), among, assessment->load / search->load,
                              assessment->shape);
}

/* How many guests would, by chance, fit beside `neighbour` as well as `member` does, and have as many sites,
 * if the fleet had `among` of them. */
static double chance_neighbours(const struct succession_search *search, const struct guest *member,
                                const struct guest *neighbour, int64_t among)
{
    bool after = member > neighbour;
    int64_t gap =
        after ? member->alive.since - neighbour->alive.until : neighbour->alive.since - member->alive.until;
    int64_t most = MAX(2 * gap, (int64_t)window_length(neighbour->alive) / 4);
    int64_t least = MIN(gap, -overlap_allowed(neighbour));
    double sum = 0;
    FOR_EACH (guest, &search->guests) {
        gap =
            after ? guest->alive.since - neighbour->alive.until : neighbour->alive.since - guest->alive.until;
        if (guest->place == member->place && gap >= least && gap <= most)
            sum += chance_of_sites(search, guest, member->sites, MAX(among, member->sites));
    }
    return sum;
}

/* A bound on the chance that a healthy fleet holds such a chain: the expected number of them. */
static double chance_of_chain(struct succession_search *search, const chain *members)
{
    uint32_t sites = MIN(members->items[0]->sites, MOST_SITES);
    if (search->first_links[sites] == 0)
        FOR_EACH (guest, &search->guests)
            search->first_links[sites] += chance_of_sites(search, guest, sites, search->sites);
    double expected = MOST_SITES * search->first_links[sites];
    for (size_t i = 1; i < members->count; i++)
        expected *= CHOICES_PER_LINK *
                    chance_neighbours(search, members->items[i], members->items[i - 1], search->sites);
    return expected;
}

/* A bug in one place strikes the guests that run side by side, too. */
static bool stands_alone(const struct succession_search *search, const chain *members, int64_t sites)
{
    struct window span = {members->items[0]->alive.since, members->items[members->count - 1]->alive.until};
    int64_t in_place = 0;
    FOR_EACH (guest, &search->guests)
        if (guest->place == members->items[0]->place && window_length(window_overlap(guest->alive, span)) > 0)
            in_place += guest->sites;
    return 4 * sites >= 3 * in_place;
}

static void judge_chain(struct succession_search *search, const chain *members)
{
    int64_t sites = 0, elsewhere = search->sites;
    double p = 1;
    FOR_EACH (member, members) {
        const struct assessment *assessment = (*member)->assessment;
        sites += (*member)->sites;
        if (assessment->verdict == VERDICT_SUSPECT)
            p = fmin(p, assessment->p * FALSE_ACCUSAL[TEST_SUCCESSION] / WHOLE_FALSE_ACCUSAL);
        else
            elsewhere -= (*member)->sites;
    }
    if (!stands_alone(search, members, sites))
        return;
    if (p == 1 && (p = chance_of_chain(search, members)) > WATCH_P)
        return;

    struct succession *succession = *vector_add(&search->verdicts->successions) = NEW(struct succession);
    *succession = (struct succession){.place = must_copy(members->items[0]->place), .sites = (uint32_t)sites};
    for (size_t i = 0; i < members->count; i++) {
        /* The chain may be real, and this member in it by chance. */
        const struct guest *member = members->items[i];
        double stray = chance_neighbours(search, member, members->items[i ? i - 1 : 1], elsewhere + 1);
        struct assessment *assessment = *vector_add(&succession->members) = member->assessment;
        assessment->succession = succession;
        assessment->tests[TEST_SUCCESSION] = assessment->tests[TEST_HARDWARE];
        assessment->tests[TEST_SUCCESSION].p =
            fmax(p, stray * FALSE_ACCUSAL[TEST_SUCCESSION] / WHOLE_FALSE_ACCUSAL);
    }
}

void test_successions(struct verdicts *verdicts)
{
    struct succession_search search = {verdicts};
    find_guests(&search);
    FOR_EACH (first, &search.guests) {
        GUARD(vector_release) chain members = {0};
        if (first->sites && !first->assessment->succession)
            for (struct guest *guest = first; guest; guest = successor_of(&search, guest))
                *vector_add(&members) = guest;
        if (members.count > 1)
            judge_chain(&search, &members);
    }
    vector_release(&search.guests);
    map_release(&search.places);
}
