#include "cli/population/show.h"

#include "cli/output/terminal.h"
#include "cli/population/history.h"
#include "cli/population/print.h"
#include "cli/population/tables.h"
#include "cli/population/trail.h"
#include "epidemiology/profile/shares.h"
#include "epidemiology/snapshot.h"
#include "schema/crashes/clusters.h"
#include "triage/dossier.h"
#include "triage/triage.h"

/* Prints the result as JSON with its symbols, or else its symbols alone. */
static bool finish_with_symbols(struct store *store, json_t *result, enum share_scope scope, const char *key,
                                bool json, struct error *error)
{
    GUARD(json_decref) json_t *shares = symbol_shares(store, scope, key, error);
    if (shares && json) {
        json_object_set(result, "symbols", shares);
        print_json(json_incref(result));
    } else if (json_array_size(shares)) {
        putchar('\n');
        print_share_table(shares);
    }
    if (shares && !json)
        print_dossier(result);
    return shares != NULL;
}

static bool add_dossier(struct store *store, const char *id, json_t *cluster, struct error *error)
{
    GUARD(crash_table_release) struct crash_table table = {0};
    int64_t number;
    return crash_table_update(&table, store, error) && cluster_find(store, id, &number, error) &&
           cluster_annotate(store, &table, number, cluster, error);
}

static bool show_cohort(struct store *store, enum share_scope scope, const char *key, bool json, bool *found,
                        struct error *error)
{
    if (!snapshot_refresh(store, error))
        return false;
    bool is_cluster = scope == SHARES_OF_CLUSTER;
    GUARD(json_decref) json_t *cohort = (is_cluster ? snapshot_cluster : snapshot_label)(store, key, error);
    if (!(*found = json_is_object(cohort)))
        return cohort != NULL;
    GUARD(lead_up_release) struct lead_up lead_up = {{store}};
    GUARD(arena_release) struct arena arena = {0};
    struct cohort_summary summary = cohort_from_json(&arena, cohort);
    if (is_cluster &&
        (!triage_annotate(store, cohort, error) || !lead_up_of_cluster(&lead_up, &summary, error)))
        return false;
    if (is_cluster && !add_dossier(store, key, cohort, error))
        return false;
    add_lead_up(cohort, &lead_up);
    if (!json) {
        set_style(stdout, STYLE_BOLD);
        if (is_cluster)
            print_safe(stdout, "Cluster %s: %s\n", key, json_member_text(cohort, "signature"));
        else
            print_safe(stdout, "Label %s\n", key);
        set_style(stdout, STYLE_PLAIN);
        print_cohort(cohort, &summary);
        print_lead_up(&lead_up);
    }
    return finish_with_symbols(store, cohort, scope, key, json, error);
}

bool show_cluster_statistics(struct store *store, int64_t number, bool json, bool *found, struct error *error)
{
    char id[CLUSTER_ID_SIZE];
    return cluster_id_of(store, number, id, error) &&
           show_cohort(store, SHARES_OF_CLUSTER, id, json, found, error);
}

bool show_label_statistics(struct store *store, const char *label, bool json, bool *found,
                           struct error *error)
{
    return show_cohort(store, SHARES_OF_LABEL, label, json, found, error);
}

bool show_host_statistics(struct store *store, const char *name, bool with_ci, bool json, bool *found,
                          struct error *error)
{
    GUARD(json_decref)
    json_t *hosts =
        snapshot_within(store, ALL_TIME, with_ci, error) ? snapshot_host(store, name, error) : NULL;
    *found = json_array_size(hosts) > 0;
    size_t index;
    json_t *host;
    json_array_foreach (hosts, index, host) {
        if (!json) {
            fputs(index ? "\n" : "", stdout);
            print_host(host);
        }
        bool is_last = index + 1 == json_array_size(hosts);
        if ((json || is_last) && !trail_annotate(store, (struct subject){.host = name}, host, error))
            return false;
        if (!finish_with_symbols(store, host, SHARES_OF_HOST, json_member_text(host, "host"), json, error))
            return false;
    }
    return hosts != NULL;
}
