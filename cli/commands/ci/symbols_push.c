#include "base/size.h"
#include "ci/release.h"
#include "cli/flags/reading.h"
#include "cli/flags/server.h"
#include "cli/flags/values.h"
#include "cli/output/summary.h"
#include "cli/output/terminal.h"
#include "triage/releases.h"

struct push {
    bool json, failed;
    int64_t sent, present;
    uint64_t bytes;
};

static void fail(void *context, const char *path, const char *reason, bool fatal)
{
    ((struct push *)context)->failed |= fatal;
    complain("%s: %s", path, reason);
}

static void show(void *context, const struct ci_binary *binary, bool sent, const char *refusal)
{
    struct push *push = context;

    if (refusal)
        return fail(push, binary->source, refusal, true);
    push->sent += sent;
    push->present += !sent;
    push->bytes += sent ? binary->size : 0;
    if (push->json)
        print_json(json_pack("{so ss sb sb sb}", "path", json_of_bytes(binary->source), "build_id",
                             binary->build_id, "executable", binary->has_code, "debuginfo", binary->has_dwarf,
                             "sent", sent));
    else if (sent)
        print_safe(stdout, "%s  %s%s\n", binary->build_id, binary->source,
                   binary->has_dwarf || binary->is_dwp ? "" : "  (no debug info)");
}

static bool name_release(const struct invocation *call, const struct binaries *binaries,
                         struct client *client, struct error *error)
{
    json_t *ids = json_array();
    FOR_EACH (binary, &binaries->offered)
        json_array_append_new(ids, json_string(binary->build_id));
    GUARD(json_decref)
    json_t *body = json_pack("{ss so sb}", "release", flag_text(call, "release"), "build_ids", ids, "replace",
                             flag_given(call, "replace"));
    GUARD(json_decref)
    json_t *answer =
        client_call(client, &(struct client_request){.path = "/api/v1/releases", .json = body}, error);
    FOR_EACH_ITEM (build, json_object_get(answer, "kept"))
        complain("build %s stays in release %s, which had it first; --replace changes that",
                 json_member_text(build, "build_id"), json_member_text(build, "release"));
    return answer != NULL;
}

static enum exit_status run(const struct invocation *call)
{
    struct error error;
    struct push push = {call->json};
    const char *release = flag_text(call, "release");
    if (!flag_needs(call, "replace", "release"))
        return EXIT_USAGE;
    if (release && !release_check(release, &error))
        return usage_error(call, "--release: %s", error.message);
    GUARD(client_free) struct client *client = flag_client(call, NULL);
    if (!client)
        return EXIT_USAGE;
    GUARD(binaries_release) struct binaries binaries = {.settled = show, .context = &push};
    if (!flag_symbol_cache(call, &binaries.arena, &binaries.cache))
        return EXIT_USAGE;
    release_offer(&binaries, &call->arguments, fail);
    if (!binaries.offered.count && !push.failed)
        fail(&push, call->arguments.items[0], "no binary with a build id is in it", true);
    /* First, so that a crash which waits for these symbols is judged by its release when it gets them. */
    if (release && binaries.offered.count && !name_release(call, &binaries, client, &error))
        return command_failed(&error);
    if (!binaries_send(&binaries, client, &error))
        return command_failed(&error);
    GUARD(free) char *size = must_format("sent (%s)", size_text(push.bytes).text);
    if (!call->json && (push.sent || push.present))
        print_summary(false,
                      COUNTS({NULL, push.sent, NULL, size}, {NULL, push.present, NULL, "there already"}),
                      NULL, NULL);
    return push.failed ? EXIT_FAILED : EXIT_DONE;
}

const struct command symbols_push_command = {
    .name = "symbols push",
    .arguments = "PATH...",
    .summary = "send a release's binaries and debug files to the service",
    .description =
        "Sends the service those programs, libraries and debug files under the paths that it lacks, by build "
        "id. A path may be a folder, a .deb, an RPM, a tar or zip archive, or a saved container image. "
        "Crashes of those builds then get their names, whether they come later or came before.",
    .flags =
        (const struct flag[]){{"release", "NAME", "the release that these builds are of, such as 2.4.1"},
                              {"replace", NULL, "also for builds that were said to be of another release"},
                              SERVER_FLAG,
                              HTTP_FLAGS,
                              {0}},
    .examples = "epicore symbols push build/bin build/lib --release 2.4.1 --server https://epicore.example",
    .run = run,
};
