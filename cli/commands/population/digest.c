#include "triage/digest.h"
#include "base/time.h"
#include "cli/flags/values.h"
#include "cli/output/terminal.h"
#include "cli/population/digest.h"
#include "epidemiology/snapshot.h"

static enum exit_status run(const struct invocation *call)
{
    int64_t since = time_now() - DAY;
    if (!flag_time(call, "since", &since))
        return EXIT_USAGE;
    if (since > time_now())
        return usage_error(call, "--since is in the future");
    struct error error;
    GUARD(store_close) struct store *store = store_open(call->db, STORE_EXISTING, &error);
    GUARD(crash_table_release) struct crash_table table = {0};
    if (!store || !snapshot_refresh(store, &error) || !crash_table_update(&table, store, &error))
        return command_failed(&error);
    GUARD(json_decref) json_t *digest = digest_since(store, &table, since, &error);
    if (!digest)
        return command_failed(&error);
    if (call->json)
        print_json(TAKE(digest));
    else
        print_digest(digest);
    return EXIT_DONE;
}

const struct command digest_command = {
    .name = "digest",
    .summary = "sum up the last day: what is new, regressed or spiking",
    .description =
        "Sums up a period: the clusters that are new, regressed or spiking, the suspect hosts, and whether "
        "each source still answers, so that a broken pipeline does not pass for a quiet night.",
    .flags =
        (const struct flag[]){{"since", "TIME", "from this time on, or from this long ago (default: 24h)"},
                              {0}},
    .examples = "epicore digest\n"
                "epicore digest --since 7d --json",
    .run = run,
};
