#include "triage/dossier.h"

#include "rules/classifier.h"
#include "triage/duplicates.h"
#include "triage/regroup.h"
#include "triage/releases.h"

bool cluster_annotate(struct store *store, const struct crash_table *table, int64_t cluster, json_t *object,
                      struct error *error)
{
    GUARD(ruleset_free) struct ruleset *ruleset = ruleset_of_store(store, error);
    GUARD(vector_release) member_list members = members_with(table, CRASH_CLUSTER, cluster);
    GUARD(json_decref) json_t *releases = ruleset ? releases_of_cluster(store, table, &members, error) : NULL;
    if (!releases)
        return false;
    json_t *first = json_array_get(releases, 0),
           *last = json_array_get(releases, json_array_size(releases) - 1);
    json_object_set(object, "first_release", json_object_get(first, "release") ?: json_null());
    json_object_set(object, "last_release", json_object_get(last, "release") ?: json_null());
    json_object_set(object, "releases", releases);
    if (json_object_update_new(object, grouping_of(store, cluster, error)) ||
        json_object_set_new(object, "duplicates", likely_duplicates(store, table, ruleset, cluster, error)))
        return false;
    return trail_annotate(store, (struct subject){cluster}, object, error);
}
