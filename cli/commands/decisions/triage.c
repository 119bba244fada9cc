#include "triage/triage.h"
#include "cli/flags/change.h"
#include "cli/flags/values.h"
#include "cli/output/terminal.h"
#include "epidemiology/words.h"

#define STATES "open|resolved|ignored"

static void print_triage(const json_t *triage)
{
    print_safe(stdout, "Cluster %s is %s\n", json_member_text(triage, "cluster_id"),
               json_member_text(triage, "state"));
    print_field("in", json_member_text(triage, "resolved_in"));
    print_field("why", json_member_text(triage, "state_reason"));
    print_field("note", json_member_text(triage, "note"));
    print_unwrapped_field("ticket", json_member_text(triage, "ticket"));
}

static enum exit_status run(const struct invocation *call)
{
    const char *state = call->arguments.count > 1 ? call->arguments.items[1] : NULL;
    struct decision decision = {
        .note = flag_text(call, "note"), flag_text(call, "ticket"), flag_text(call, "release")};
    struct change change = flag_change(call);
    struct error error;
    if (state && !check_choice(call, NULL, state, STATES))
        return EXIT_USAGE;
    if (!decision_set_state(&decision, state, &error) || !decision_check(&decision, &error))
        return usage_error(call, "%s", error.message);
    int64_t cluster;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    if (!store || !cluster_argument(store, call->arguments.items[0], &cluster, &error))
        return command_failed(&error);
    bool decides = state || decision.note || decision.ticket;
    if (decides &&
        !change_succeeded(triage_decide(store, &(number_list){&cluster, 1}, &decision, &change, &error)))
        return command_failed(&error);
    GUARD(json_decref) json_t *triage = triage_of(store, cluster, &error);
    if (!triage)
        return command_failed(&error);
    if (call->json)
        print_json(TAKE(triage));
    else
        print_triage(triage);
    return EXIT_DONE;
}

const struct command triage_command = {
    .name = "triage",
    .arguments = "CLUSTER [" STATES "]",
    .summary = "resolve, ignore or reopen a cluster, with a note and a ticket",
    .description = "Sets a cluster's state, note or ticket, and prints them. A resolved cluster that recurs "
                   "in a newer build becomes regressed. An ignored one fires no webhook and fails no CI job.",
    .flags =
        (const struct flag[]){
            {"note", "TEXT", "a remark; an empty one clears it"},
            {"ticket", "TEXT", "a link, or a name such as OPS-123; an empty one clears it"},
            {"release", "NAME", "the release that has the fix; only it or a later one regresses the cluster"},
            BY_FLAG,
            {0}},
    .examples = "epicore triage 3f2a9c resolved --ticket https://bugs.example.org/4711\n"
                "epicore triage 3f2a9c resolved --release 2.4.1\n"
                "epicore triage 3f2a9c ignored --note 'the load test kills it on purpose'",
    .run = run,
};
