#include "ci/job.h"

#include "base/system/environment.h"
#include "base/text.h"
#include "net/url.h"
#include "record/json.h"

#include <strings.h>

struct ci_job {
    const char *system, *repository, *commit, *branch, *pull_request, *pipeline, *name, *url;
    const char *target; /* the branch that the pull request is for */
    bool from_fork;
};

#define VARIABLE(...) setting(arena, __VA_ARGS__, NULL)

static bool is_true(const char *value)
{
    return value && strcasecmp(value, "false") && strcmp(value, "0");
}

static bool differ(const char *a, const char *b)
{
    return a && b && strcmp(a, b);
}

/* Only the event's file says where a pull request comes from. Under pull_request_target it is also alone in
 * having the number and the commit: the variables then describe the target. */
static void read_github_event(struct arena *arena, struct ci_job *job)
{
    const char *path = VARIABLE("GITHUB_EVENT_PATH"), *origin = NULL, *commit = NULL;
    GUARD(json_decref) json_t *event = path ? json_load_file(path, 0, NULL) : NULL;
    json_int_t number;
    if (json_unpack(event, "{s{sI s{ss}}}", "pull_request", "number", &number, "head", "sha", &commit))
        return;
    json_unpack(event, "{s{s{s{ss}}}}", "pull_request", "head", "repo", "full_name", &origin);
    job->pull_request = arena_format(arena, "%lld", (long long)number);
    job->commit = arena_copy(arena, commit);
    job->from_fork = differ(origin, job->repository);
}

static struct ci_job github_job(struct arena *arena)
{
    static const char PULL[] = "refs/pull/";
    const char *server = VARIABLE("GITHUB_SERVER_URL"), *ref = VARIABLE("GITHUB_REF");
    struct ci_job job = {"github",
                         VARIABLE("GITHUB_REPOSITORY"),
                         VARIABLE("GITHUB_SHA"),
                         VARIABLE("GITHUB_HEAD_REF", "GITHUB_REF_NAME"),
                         .pipeline = VARIABLE("GITHUB_RUN_ID"),
                         .name = VARIABLE("GITHUB_JOB"),
                         .target = VARIABLE("GITHUB_BASE_REF")};
    if (text_starts_with(ref, PULL))
        job.pull_request = arena_copy_span(arena, ref + strlen(PULL), strcspn(ref + strlen(PULL), "/"));
    if (server && job.repository && job.pipeline)
        job.url = arena_format(arena, "%s/%s/actions/runs/%s", server, job.repository, job.pipeline);
    read_github_event(arena, &job);
    return job;
}

static struct ci_job gitlab_job(struct arena *arena)
{
    return (struct ci_job){
        "gitlab",
        VARIABLE("CI_PROJECT_PATH"),
        VARIABLE("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_COMMIT_SHA"),
        VARIABLE("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CI_COMMIT_BRANCH", "CI_COMMIT_REF_NAME"),
        VARIABLE("CI_MERGE_REQUEST_IID"),
        VARIABLE("CI_PIPELINE_ID"),
        VARIABLE("CI_JOB_NAME"),
        VARIABLE("CI_JOB_URL"),
        VARIABLE("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
        differ(VARIABLE("CI_MERGE_REQUEST_SOURCE_PROJECT_ID"), VARIABLE("CI_MERGE_REQUEST_PROJECT_ID"))};
}

/* Buildkite spells a repository in several ways, so two that differ need not be forks; their owners do. */
static const char *owner_in(struct arena *arena, const char *url)
{
    char *path = arena_copy(arena, url), *slash = path ? strrchr(path, '/') : NULL;
    if (!slash)
        return NULL;
    for (*slash = '\0'; slash > path && !strchr("/:", slash[-1]);)
        slash--;
    return slash;
}

static struct ci_job buildkite_job(struct arena *arena)
{
    const char *pull_request = VARIABLE("BUILDKITE_PULL_REQUEST"), *commit = VARIABLE("BUILDKITE_COMMIT");
    const char *build = VARIABLE("BUILDKITE_BUILD_URL"), *id = VARIABLE("BUILDKITE_JOB_ID");
    const char *repository = VARIABLE("BUILDKITE_REPO");
    return (struct ci_job){
        "buildkite",
        repository && is_url(repository) ? url_without_secrets(arena, repository) : repository,
        text_equal(commit, "HEAD") ? NULL : commit,
        VARIABLE("BUILDKITE_BRANCH"),
        is_true(pull_request) ? pull_request : NULL,
        VARIABLE("BUILDKITE_BUILD_NUMBER"),
        VARIABLE("BUILDKITE_STEP_KEY", "BUILDKITE_LABEL"),
        build && id ? arena_format(arena, "%s#%s", build, id) : build,
        VARIABLE("BUILDKITE_PULL_REQUEST_BASE_BRANCH"),
        differ(owner_in(arena, VARIABLE("BUILDKITE_PULL_REQUEST_REPO")), owner_in(arena, repository))};
}

static struct ci_job find_job(struct arena *arena)
{
    if (is_true(VARIABLE("GITHUB_ACTIONS")))
        return github_job(arena);
    if (is_true(VARIABLE("GITLAB_CI")))
        return gitlab_job(arena);
    if (is_true(VARIABLE("BUILDKITE")))
        return buildkite_job(arena);
    return (struct ci_job){is_true(VARIABLE("CI", "JENKINS_URL", "TF_BUILD")) ? "other" : NULL};
}

bool job_add_labels(struct facts *facts)
{
    GUARD(arena_release) struct arena arena = {0};
    struct ci_job job = find_job(&arena);
    /* A fork's branch may be called main, and must not pass for the baseline. */
    if (job.pull_request && job.branch && (job.from_fork || text_equal(job.branch, job.target)))
        job.branch = arena_format(&arena, "pull/%s/%s", job.pull_request, job.branch);
    const struct attribute labels[] = {{"ci", job.system},
                                       {"repository", job.repository},
                                       {"commit", job.commit},
                                       {"branch", job.branch},
                                       {"pull_request", job.pull_request},
                                       {"pipeline", job.pipeline},
                                       {"job", job.name},
                                       {"job_url", job.url}};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        facts_offer(facts, ORIGIN_METADATA, labels[i].key, labels[i].value);
    return job.system;
}
