#include "cli/population/trail.h"

#include "base/text.h"
#include "cli/output/rows.h"
#include "cli/output/terminal.h"
#include "epidemiology/words.h"
#include "schema/crashes/clusters.h"
#include "triage/regroup.h"

#include <inttypes.h>

static void print_list(const char *heading, const struct output_column *columns, const json_t *rows)
{
    if (!json_array_size(rows))
        return;
    print_heading(heading);
    print_rows(columns, rows, ROWS_AS_TABLE);
}

static const char *entry_cell(struct arena *arena, const json_t *entry, const char *key)
{
    const json_t *facts = json_object_get(entry, "facts");
    const char *text = json_member_text(entry, key);
    if (json_is_true(json_object_get(entry, "undone")))
        text = arena_format(arena, "%s (undone)", text);
    if (json_member_text(facts, "ticket"))
        text = arena_format(arena, "%s [%s]", text, json_member_text(facts, "ticket"));
    if (json_member_text(facts, "note"))
        text = arena_format(arena, "%s: %s", text, json_member_text(facts, "note"));
    return text;
}

static const struct output_column CLUSTER_COLUMNS[] = {
    {"cluster", "id"}, {"crashes", "crashes"}, {"signature", "signature"}, {0}};

void print_dossier(const json_t *object)
{
    static const struct output_column RELEASES[] = {{"release", "release"},
                                                    {"crashes", "crashes"},
                                                    {"first seen", "first_seen", date_cell},
                                                    {"last seen", "last_seen", date_cell},
                                                    {0}};
    static const struct output_column DUPLICATES[] = {
        {"cluster", "id"}, {"crashes", "crashes"}, {"why", "reason"}, {0}};
    static const struct output_column TRAIL[] = {
        {"change", "number"}, {"time", "time"}, {"by", "author"}, {"what", "summary", entry_cell}, {0}};
    print_list("Releases", RELEASES, json_object_get(object, "releases"));
    print_list("Merged into it", CLUSTER_COLUMNS, json_object_get(object, "merged"));
    print_list("The other parts of its split", CLUSTER_COLUMNS, json_object_get(object, "other_parts"));
    print_list("Likely duplicates", DUPLICATES, json_object_get(object, "duplicates"));
    print_list("Trail", TRAIL, json_object_get(object, "trail"));
}

/* {change, cluster_id or host}, and for a cluster what grouping_of gives. */
static json_t *change_json(struct store *store, struct subject subject, enum change_outcome outcome,
                           struct error *error)
{
    char id[CLUSTER_ID_SIZE];
    if (subject.cluster &&
        (!cluster_now(store, &subject.cluster, error) || !cluster_id_of(store, subject.cluster, id, error)))
        return NULL;
    GUARD(json_decref)
    json_t *result = subject.host ? json_object() : grouping_of(store, subject.cluster, error);
    GUARD(json_decref) json_t *entries = result ? trail_of(store, subject, 0, TRAIL_MOST_SHOWN, error) : NULL;
    if (!entries)
        return NULL;
    json_object_set_new(result, subject.host ? "host" : "cluster_id", json_string(subject.host ?: id));
    /* The change may have regressed the cluster, which is then the newest entry. */
    while (text_equal(json_member_text(json_array_get(entries, 0), "kind"), "regression"))
        json_array_remove(entries, 0);
    json_t *entry = outcome == CHANGE_MADE ? json_array_get(entries, 0) : NULL;
    json_object_set(result, "change", entry ?: json_null());
    return TAKE(result);
}

enum exit_status print_change(const struct invocation *call, struct store *store, struct subject subject,
                              enum change_outcome outcome, struct error *error)
{
    GUARD(json_decref)
    json_t *result = change_succeeded(outcome) ? change_json(store, subject, outcome, error) : NULL;
    if (!result)
        return command_failed(error);
    if (call->json) {
        print_json(TAKE(result));
        return EXIT_DONE;
    }
    const json_t *entry = json_object_get(result, "change");
    print_safe(stdout, "%s\n", json_member_text(entry, "summary") ?: "Nothing changed: it was so already");
    if (json_is_true(json_object_get(entry, "can_undo")))
        print_safe(stdout, "'epicore undo %s --change %" PRId64 "' takes it back\n",
                   json_member_text(result, "cluster_id"), count_at(entry, "number"));
    return EXIT_DONE;
}
