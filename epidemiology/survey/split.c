/* Grouped by symbol, two causes look like one impossible bug. Their labels and their places tell them apart.
 */
#include "epidemiology/survey/survey.h"
#include "epidemiology/words.h"

enum { LEAST_EPISODES = 3, MOST_PARTS = 4 };

/* The cohort's episodes that have one label. */
struct part {
    VECTOR(const struct episode *) episodes;
    const struct population_group *label;
};
typedef VECTOR(struct part) part_list;

static struct cohort cohort_of(const struct part *part)
{
    return (struct cohort){part->episodes.items, part->episodes.count};
}

static void parts_release_guard(part_list *parts)
{
    FOR_EACH (part, parts)
        vector_release(&part->episodes);
    vector_release(parts);
}

static int by_size(const void *first, const void *second)
{
    const struct part *a = first, *b = second;
    int order = COMPARE(b->episodes.count, a->episodes.count);
    return order ? order : strcmp(a->label->name, b->label->name);
}

static part_list parts_of(struct cohort cohort)
{
    part_list parts = {0};
    FOR_EACH (episode, &cohort) {
        const struct population_group *label = (*episode)->type->group[BY_LABEL];
        size_t at = 0;
        while (at < parts.count && parts.items[at].label != label)
            at++;
        if (at == parts.count)
            vector_add(&parts)->label = label;
        *vector_add(&parts.items[at].episodes) = *episode;
    }
    vector_sort(&parts, by_size);
    return parts;
}

/* How many of the part's episodes are in the place: that of a factor, or for NULL the suspect machines. */
static int64_t count_in(const struct survey *survey, const struct part *part, const struct factor *place)
{
    int64_t count = 0;
    FOR_EACH (episode, &part->episodes)
        count += place ? factor_covers(survey->population, place, *episode) : (*episode)->on_suspect;
    return count;
}

/* Most of one part is in the place, and most of the other is not, beyond what chance would do. */
static bool tells_apart(const struct survey *survey, const struct part *local, const struct part *other,
                        const struct factor *place)
{
    int64_t a = count_in(survey, local, place), b = (int64_t)local->episodes.count - a;
    if (a <= b)
        return false;
    int64_t c = count_in(survey, other, place), d = (int64_t)other->episodes.count - c;
    return d > c && fisher_tail((struct two_by_two){a, b, c, d}) <= MOST_Q;
}

/* Gives the part's own finding in words, and makes the split refer to it. */
static const char *describe_part(struct survey *survey, const struct part *part, struct fleet_finding *split,
                                 struct arena *arena)
{
    refer_to(&split->labels, part->label->name);
    FOR_EACH (episode, &part->episodes) {
        refer_to(&split->clusters, (*episode)->type->group[BY_CLUSTER]->name);
        if ((*episode)->on_suspect)
            refer_to(&split->hosts, (*episode)->life->name);
    }
    struct cohort_summary summary = describe_cohort(survey, cohort_of(part), arena);
    if (summary.pattern != PATTERN_HARDWARE)
        return summary.finding;
    /* The hardware's own finding says since when, from all its crashes and not only from these. */
    bool is_all = summary.on_suspect_hosts == summary.crashes;
    return arena_format(arena, "%s on %s. %s are on suspect hardware.",
                        counted((uint64_t)summary.crashes, "crash").text,
                        counted((uint64_t)summary.hosts, "host").text,
                        is_all ? "All" : in_thousands((uint64_t)summary.on_suspect_hosts).text);
}

static struct fleet_finding *describe_split(struct survey *survey, const struct part *local,
                                            const struct part *other, const char *symbol, struct arena *arena)
{
    const char *subject = symbol ? arena_format(arena, "The crashes in %s", symbol) : "These crashes";
    struct fleet_finding *split = arena_allocate(arena, 1, sizeof *split);
    *split = (struct fleet_finding){FINDING_SPLIT, arena_format(arena, "%s are two populations", subject),
                                    .symbol = symbol};
    const char *first = describe_part(survey, other, split, arena);
    const char *second = describe_part(survey, local, split, arena);
    split->text = arena_format(arena,
                               "%s differ in mechanism and in place, so look for two causes. Labelled %s: %s "
                               "Labelled %s: %s",
                               subject, other->label->name, first, local->label->name, second);
    return split;
}

/* The part that is elsewhere than `local`, or NULL. */
static const struct part *find_other(struct survey *survey, const part_list *parts, const struct part *local)
{
    GUARD(cohort_result_release) struct cohort_result result = cohort_study(survey->bench, cohort_of(local));
    FOR_EACH (other, parts) {
        if (other == local)
            continue;
        if (tells_apart(survey, local, other, NULL))
            return other;
        FOR_EACH (factor, &result.factors)
            if (factor_is_place(factor) && !factor->travels_with && tells_apart(survey, local, other, factor))
                return other;
    }
    return NULL;
}

struct fleet_finding *find_split(struct survey *survey, struct cohort cohort, const char *symbol,
                                 struct arena *arena)
{
    GUARD(parts_release) part_list all = parts_of(cohort);
    part_list parts = {all.items};
    while (parts.count < MIN(all.count, MOST_PARTS) &&
           all.items[parts.count].episodes.count >= LEAST_EPISODES)
        parts.count++;
    /* The smaller part is the likelier to be the local one. */
    for (size_t i = parts.count; parts.count > 1 && i--;) {
        const struct part *other = find_other(survey, &parts, &parts.items[i]);
        if (other)
            return describe_split(survey, &parts.items[i], other, symbol, arena);
    }
    return NULL;
}
