#include "epidemiology/listing.h"

#include "epidemiology/words.h"
#include "schema/search/search.h"

void set_counts(json_t *row, const struct crash_group *group)
{
    json_object_set_new(row, "crashes", json_integer(group->crashes));
    json_object_set_new(row, "hosts", json_integer(group->spread));
    json_object_set_new(row, "first_seen", group->first < 0 ? json_null() : time_json(group->first));
    json_object_set_new(row, "last_seen", group->last < 0 ? json_null() : time_json(group->last));
}

bool each_cohort_of(struct store *store, const struct crash_table *table, const member_list *members,
                    enum crash_column column, result_visitor *visit, void *context, struct error *error)
{
    GUARD(groups_release) group_list groups = groups_of(table, members, column);
    groups_keep(&groups, BY_CRASHES, false, 0, SIZE_MAX);
    FOR_EACH (group, &groups) {
        GUARD(json_decref)
        json_t *cohort = column == CRASH_CLUSTER
                             ? snapshot_cluster(store, table_cluster_id(table, group->value), error)
                             : snapshot_label(store, crash_text(table, column, group->value), error);
        if (!cohort)
            return false;
        if (json_is_null(cohort))
            continue;
        set_counts(cohort, group);
        visit(cohort, context);
    }
    return true;
}

void search_use_table(struct search *search, const struct crash_table *table)
{
    search->sizes = table->counts[CRASH_CLUSTER].crashes.items;
    search->size_count = table->counts[CRASH_CLUSTER].crashes.count;
    for (size_t host = 1; host < table->counts[CRASH_HOST].crashes.count; host++)
        if (crashes_with(&table->counts[CRASH_HOST], host))
            *vector_add(&search->crashed_hosts) = crash_text(table, CRASH_HOST, host);
}

json_t *hosts_of(const struct crash_table *table, const member_list *members)
{
    GUARD(groups_release) group_list groups = groups_of(table, members, CRASH_HOST);
    json_t *names = json_object();
    FOR_EACH (group, &groups)
        json_object_set_new(names, crash_text(table, CRASH_HOST, group->value), json_true());
    return names;
}
