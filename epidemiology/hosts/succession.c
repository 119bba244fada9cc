/* A cloud hides its physical hosts, so a bad one shows as short-lived virtual machines in one place, each
 * beginning when the last has ended and each with too few crashes to convict it. The odds of such a chain are
 * the product of its members' ratios and of its links' ratios. */
#include "epidemiology/hosts/model.h"

#include <math.h>

#define LONGEST_LIFE (30 * DAY)
/* Half of all replacements come within this of the end of the last one. */
#define TYPICAL_GAP (3.0 * HOUR)
/* The chances that a faulty guest has a faulty successor, that this begins after its end and not before, and
 * that it crashes at one of the same sites. */
static const double CONTINUES = 0.5, AFTER_THE_END = 0.8, SAME_SITE = 0.3;
/* A healthy guest may join a real chain by chance, so a member must fit this much better than it otherwise
 * would. One that falls short of LEAST_MEMBER_ODDS even so is left out. */
static const double MEMBER_MARGIN = 2, LEAST_MEMBER_ODDS = 1;

/* A short-lived host that has crashed. Odds and ratios are logarithms here. */
struct guest {
    struct candidate *candidate;
    struct window alive;
    double ratio;
    double odds;            /* of the best chain that ends with it */
    struct guest *previous; /* in that chain */
    bool taken;
};

/* The guests of one place, by their starts. */
struct guests {
    const struct model *model;
    struct guest *items;
    size_t count;
};

typedef VECTOR(struct guest *) guest_list;

/* A replacement may come up a little before the old one is gone, or after a guest or two that did not crash.
 */
static struct window successors_start(const struct guest *guest)
{
    int64_t length = (int64_t)window_length(guest->alive);
    return (struct window){guest->alive.until - MAX(HOUR, length / 20),
                           guest->alive.until + MAX(DAY, 2 * length)};
}

static double gap_density(const struct guest *earlier, const struct guest *later)
{
    double gap = (double)(later->alive.since - earlier->alive.until), scale = fabs(gap) + TYPICAL_GAP;
    return (gap >= 0 ? AFTER_THE_END : 1 - AFTER_THE_END) * TYPICAL_GAP / (scale * scale);
}

/* The guests that could have followed one. */
static struct guests successors_of(const struct guests *place, struct guest *guest)
{
    struct window window = successors_start(guest);
    struct guest *first = guest + 1, *end = place->items + place->count;
    for (struct guest *high = end; first < high;) {
        struct guest *middle = first + (high - first) / 2;
        if (middle->alive.since < window.since)
            first = middle + 1;
        else
            high = middle;
    }
    struct guests successors = {place->model, first};
    while (first + successors.count < end && first[successors.count].alive.since <= window.until)
        successors.count++;
    return successors;
}

static bool has_hardware_site(const struct candidate *candidate, const struct population_group *site)
{
    FOR_EACH (observation, &candidate->observations)
        if (kind_is_hardware(observation->kind) && observation->episode->type->group[BY_SITE] == site)
            return true;
    return false;
}

/* A fault often strikes the same instructions each time. By chance, two guests share a site as often as the
 * site has a part in the fleet's hardware mechanisms. */
static double site_ratio(const struct model *model, const struct candidate *earlier,
                         const struct candidate *later)
{
    double best = 0, sites = 0;
    FOR_EACH (observation, &later->observations) {
        if (!kind_is_hardware(observation->kind))
            continue;
        sites++;
        const struct population_group *site = observation->episode->type->group[BY_SITE];
        double machines = (double)site->machines - model->set_aside_with[site->index];
        if (has_hardware_site(earlier, site))
            best = fmax(best, (model->hardware_sites + 1) / (machines + 1));
    }
    return 1 - SAME_SITE + SAME_SITE * best / fmax(sites, 1);
}

/* How much better `later` fits as the successor than chance would have some guest fit. `densities` is the sum
 * of gap_density over all that could have followed. */
static double link_ratio(const struct guests *place, const struct guest *earlier, const struct guest *later,
                         double densities)
{
    double density = gap_density(earlier, later);
    double starts = (double)place->count / window_length(place->model->population->span);
    double sites = site_ratio(place->model, earlier->candidate, later->candidate);
    return log(CONTINUES * density / fmax(starts, densities - density) * sites);
}

static double total_density(const struct guest *guest, const struct guests *successors)
{
    double sum = 0;
    FOR_EACH (successor, successors)
        sum += gap_density(guest, successor);
    return sum;
}

/* The same for any two guests; minus infinity if the second could not have followed the first. */
static double link_between(const struct guests *place, struct guest *earlier, const struct guest *later)
{
    struct guests successors = successors_of(place, earlier);
    if (later < successors.items || later >= successors.items + successors.count)
        return -INFINITY;
    return link_ratio(place, earlier, later, total_density(earlier, &successors));
}

static double odds_alone(const struct guest *guest)
{
    return log(guest->candidate->prior / 2) + guest->ratio;
}

/* Finds the best chain that ends with each guest. */
static void link_guests(const struct guests *place)
{
    FOR_EACH (guest, place)
        guest->odds = odds_alone(guest);
    FOR_EACH (guest, place) {
        if (guest->ratio <= 0)
            continue;
        struct guests successors = successors_of(place, guest);
        double densities = total_density(guest, &successors);
        FOR_EACH (next, &successors) {
            if (next->ratio <= 0)
                continue;
            double odds = guest->odds + link_ratio(place, guest, next, densities) + next->ratio;
            if (odds > next->odds) {
                next->odds = odds;
                next->previous = guest;
            }
        }
    }
}

/* The odds that one guest belongs to a chain: those of the chain, against the best of no chain, the part
 * before the guest, the part after it, and both. */
static double odds_of_member(const struct guests *place, const guest_list *chain, size_t index)
{
    struct guest *const *guests = chain->items;
    double whole = guests[chain->count - 1]->odds;
    double before = index ? guests[index - 1]->odds : 0, without = fmax(before, 0);
    if (index + 1 < chain->count) {
        struct guest *next = guests[index + 1];
        double rest = whole - next->odds;
        without = fmax(without, fmax(before, 0) + odds_alone(next) + rest);
        if (index)
            without =
                fmax(without, before + link_between(place, guests[index - 1], next) + next->ratio + rest);
    }
    return exp(fmin(whole - without, 200)) / MEMBER_MARGIN;
}

static void add_succession(struct model *model, const struct guests *place, const guest_list *chain)
{
    GUARD(free) double *odds = must_allocate(chain->count, sizeof *odds);
    size_t members = 0;
    for (size_t i = 0; i < chain->count; i++) {
        odds[i] = odds_of_member(place, chain, i);
        members += odds[i] >= LEAST_MEMBER_ODDS;
    }
    if (members < 2)
        return;
    struct succession *succession = NEW(struct succession);
    *vector_add(&model->verdicts->successions) = succession;
    succession->place = model->places.items[place->items->candidate->place];
    for (size_t i = 0; i < chain->count; i++) {
        struct candidate *member = chain->items[i]->candidate;
        if (odds[i] < LEAST_MEMBER_ODDS)
            continue;
        member->odds = fmax(member->odds, odds[i]);
        member->assessment->succession = succession;
        *vector_add(&succession->members) = member->assessment;
    }
}

static int by_odds(const void *first, const void *second)
{
    const struct guest *a = *(struct guest *const *)first, *b = *(struct guest *const *)second;
    return a->odds != b->odds ? COMPARE(b->odds, a->odds) : COMPARE(a, b);
}

/* The best chains are taken first. One that shares a guest with a better one is a branch of it, and no chain.
 */
static void search_place(struct model *model, const struct guests *place)
{
    link_guests(place);
    GUARD(vector_release) guest_list ends = {0};
    FOR_EACH (guest, place)
        if (guest->previous && guest->odds > 0)
            *vector_add(&ends) = guest;
    vector_sort(&ends, by_odds);
    FOR_EACH (end, &ends) {
        GUARD(vector_release) guest_list chain = {0};
        struct guest *guest = *end;
        for (; guest && !guest->taken; guest = guest->previous) {
            guest->taken = true;
            *vector_insert(&chain, 0) = guest;
        }
        if (!guest)
            add_succession(model, place, &chain);
    }
}

static int by_place_then_start(const void *first, const void *second)
{
    const struct guest *a = first, *b = second;
    if (a->candidate->place != b->candidate->place)
        return COMPARE(a->candidate->place, b->candidate->place);
    return a->alive.since != b->alive.since ? COMPARE(a->alive.since, b->alive.since)
                                            : COMPARE(a->candidate, b->candidate);
}

void weigh_successions(struct model *model)
{
    successions_clear(model->verdicts);
    GUARD(vector_release) VECTOR(struct guest) guests = {0};
    FOR_EACH (candidate, model) {
        const struct machine *machine = candidate->assessment->machine;
        const struct life *life = machine->lives.items[0];
        struct window alive = {life->alive.since, MIN(life->alive.until, model->population->span.until)};
        if (!machine->physical && life->age_known && candidate->observations.count &&
            window_length(alive) <= LONGEST_LIFE)
            *vector_add(&guests) = (struct guest){candidate, alive, log(fmax(candidate->hardware_ratio, 1))};
    }
    vector_sort(&guests, by_place_then_start);
    for (size_t first = 0, end = 0; first < guests.count; first = end) {
        while (end < guests.count &&
               guests.items[end].candidate->place == guests.items[first].candidate->place)
            end++;
        search_place(model, &(struct guests){model, guests.items + first, end - first});
    }
}

void successions_clear(struct verdicts *verdicts)
{
    FOR_EACH (succession, &verdicts->successions) {
        FOR_EACH (member, &(*succession)->members)
            (*member)->succession = NULL;
        vector_release(&(*succession)->members);
        free(*succession);
    }
    vector_release(&verdicts->successions);
}
