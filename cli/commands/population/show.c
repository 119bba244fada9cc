#include "cli/population/show.h"
#include "base/text.h"
#include "cli/flags/population.h"
#include "cli/flags/source_code.h"
#include "cli/output/explain.h"
#include "cli/output/terminal.h"
#include "cli/population/history.h"
#include "ingest/store/specimens.h"
#include "record/json.h"
#include "rules/classifier.h"
#include "schema/crashes/clusters.h"

/* Shorter words that look like hex are more likely hosts: "db", "cafe". */
enum { SHORTEST_PREFIX = 6 };
#define HOST_MARK "host:"

static bool show_crash(struct store *store, int64_t number, const struct invocation *call,
                       struct source_code_options source_code, struct error *error)
{
    char cluster[CLUSTER_ID_SIZE];
    GUARD(record_free) struct record *record = crash_load(store, number, error);
    GUARD(lead_up_release) struct lead_up lead_up = {{store}};
    if (!record || !cluster_id_of_crash(store, number, cluster, error) ||
        !lead_up_of_crash(&lead_up, record, error))
        return false;
    if (call->json) {
        json_t *object = record_to_json(record);
        json_object_set_new(object, "cluster_id", json_string(cluster));
        add_lead_up(object, &lead_up);
        print_json(object);
        return true;
    }
    GUARD(ruleset_free) struct ruleset *ruleset = ruleset_of_store(store, error);
    if (!ruleset)
        return false;
    ruleset_judge_frames(ruleset, record);
    source_code_for_terminal(source_code, record);
    explain_crash(record, ruleset, flag_given(call, "all-frames"));
    print_lead_up(&lead_up);
    printf("\n'epicore show %s' shows its cluster.\n", cluster);
    return true;
}

static bool write_specimen(struct store *store, int64_t number, const char *path, bool json,
                           struct error *error)
{
    if (!specimen_export(store, number, path, error))
        return false;
    complain("wrote %s; open it with 'gdb PROGRAM %s'. Its stack may hold secrets", path, path);
    if (json)
        print_json(json_pack("{so}", "file", json_of_bytes(path)));
    return true;
}

static bool find_id(struct store *store, const char *id, int64_t *crash, int64_t *cluster,
                    struct error *error)
{
    if (!crash_find(store, id, crash, error))
        return false;
    if (*crash || strlen(id) < SHORTEST_PREFIX)
        return true;
    return crash_find_prefix(store, id, crash, error) && cluster_find(store, id, cluster, error) &&
           (!*crash || !*cluster ||
            failure(error, "a crash and a cluster both start with '%s'; give more of the id", id));
}

static bool show(struct store *store, const struct invocation *call, struct source_code_options source_code,
                 struct error *error)
{
    const char *id = call->arguments.items[0];
    int64_t crash = 0, cluster = 0;
    bool found = false;
    if (!find_id(store, id, &crash, &cluster, error))
        return false;
    if (flag_given(call, "specimen"))
        return crash ? write_specimen(store, crash, flag_text(call, "specimen"), call->json, error)
                     : failure(error, "no crash has the id '%s', and only a crash has a specimen", id);
    if (crash)
        return show_crash(store, crash, call, source_code, error);
    if (cluster ? !show_cluster_statistics(store, cluster, call->json, &found, error)
                : !show_label_statistics(store, id, call->json, &found, error))
        return false;
    const char *host = id + (text_starts_with(id, HOST_MARK) ? strlen(HOST_MARK) : 0);
    if (!found && !show_host_statistics(store, host, flag_given(call, "with-ci"), call->json, &found, error))
        return false;
    return found || failure(error,
                            "no crash, cluster, label or host is named '%s'; 'epicore clusters' and 'epicore "
                            "hosts' list them",
                            id);
}

static enum exit_status run(const struct invocation *call)
{
    GUARD(arena_release) struct arena arena = {0};
    struct source_code_options source_code;
    if (!flag_source_code(call, &arena, &source_code))
        return EXIT_USAGE;
    struct error error;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    return store && show(store, call, source_code, &error) ? EXIT_DONE : command_failed(&error);
}

const struct command show_command = {
    .name = "show",
    .arguments = "ID",
    .summary = "explain one stored crash, cluster, label or host",
    .description = "Explains one stored crash, cluster, label or host. Six digits of an id will do, if no "
                   "other starts so. A cluster's former id leads to the cluster that took its crashes. For a "
                   "host that is named like a label, write host:NAME.",
    .flags =
        (const struct flag[]){{"specimen", "FILE", "write the crash's specimen, a small core that gdb opens"},
                              ALL_FRAMES_FLAG,
                              SOURCE_CODE_FLAGS,
                              CI_FLAG,
                              {0}},
    .examples = "epicore show 3f2a9c\n"
                "epicore show 3f2a9c --specimen core.3f2a9c\n"
                "epicore show misaligned-stack\n"
                "epicore show vm-0412 --json",
    .run = run,
};
