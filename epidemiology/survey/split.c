/* Grouped by symbol, two causes look like one impossible bug. Their labels and their places tell them apart.
 */
#include "epidemiology/survey/survey.h"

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
        count += place ? factor_covers(survey->population, place, *episode)
                       : on_suspect(survey->verdicts, *episode);
    return count;
}

/* Most of one part is in the place, and most of the other is not, beyond what chance would do. */
static bool tells_apart(const struct survey *survey, const struct part *local, const struct part *other,
                        const struct factor *place)
{
    int64_t a = count_in(survey, local, place), b = (int64_t)local->episodes.count - a;
    int64_t c = count_in(survey, other, place), d = (int64_t)other->episodes.count - c;
    return a > b && d > c && fisher_tail((struct two_by_two){a, b, c, d}) <= MOST_Q;
}

/* Gives the part as a cohort, and makes the finding refer to it. */
static json_t *describe_part(struct survey *survey, const struct part *part, json_t *finding)
{
    json_t *object = json_object();
    describe_cohort(survey, cohort_of(part), object);
    finding_refer(finding, "labels", part->label->name);
    FOR_EACH (episode, &part->episodes) {
        finding_refer(finding, "clusters", (*episode)->type->group[BY_CLUSTER]->name);
        if (on_suspect(survey->verdicts, *episode))
            finding_refer(finding, "hosts", (*episode)->life->name);
    }
    return object;
}

static json_t *describe_split(struct survey *survey, const struct part *local, const struct part *other,
                              const char *subject)
{
    GUARD(free) char *title = must_format("%s are two populations", subject);
    json_t *finding = finding_new("split", title, "");
    GUARD(json_decref) json_t *first = describe_part(survey, other, finding);
    GUARD(json_decref) json_t *second = describe_part(survey, local, finding);
    json_object_set_new(
        finding, "text",
        json_sprintf("%s differ in mechanism and in place, so look for two causes. Labelled %s: %s "
                     "Labelled %s: %s",
                     subject, other->label->name, json_member_text(first, "finding"), local->label->name,
                     json_member_text(second, "finding")));
    return finding;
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

json_t *find_split(struct survey *survey, struct cohort cohort, const char *subject)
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
            return describe_split(survey, &parts.items[i], other, subject);
    }
    return NULL;
}
