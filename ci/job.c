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
    const char *doubted; /* the event, if it does not show which branch the job tests */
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

static const char *text_at(struct arena *arena, const json_t *object, const char *path)
{
    for (char *keys = arena_copy(arena, path); keys;)
        object = json_object_get(object, strsep(&keys, "."));
    if (json_is_integer(object))
        return arena_format(arena, "%lld", (long long)json_integer_value(object));
    return arena_copy(arena, json_string_value(object));
}

/* Under any other event, GITHUB_REF is the default branch whatever the job checks out. */
static bool is_about_its_ref(const char *event)
{
    static const char *const EVENTS[] = {"push",        "schedule",          "workflow_dispatch",
                                         "merge_group", "release",           "create",
                                         "deployment",  "deployment_status", NULL};
    return text_among(event, EVENTS);
}

/* Under pull_request_target the variables describe the target. A fork that is deleted has no name. */
static void read_pull_request(struct arena *arena, const json_t *request, struct ci_job *job)
{
    job->pull_request = text_at(arena, request, "number");
    job->commit = text_at(arena, request, "head.sha");
    job->branch = text_at(arena, request, "head.ref") ?: job->branch;
    job->target = job->target ?: text_at(arena, request, "base.ref");
    job->from_fork = !text_equal(text_at(arena, request, "head.repo.full_name"), job->repository);
}

/* The job goes on from another, which says what was tested. GitHub lists no pull requests for a fork's. */
static void read_workflow_run(struct arena *arena, const json_t *run, struct ci_job *job)
{
    const json_t *request = json_array_get(json_object_get(run, "pull_requests"), 0);
    const char *event = text_at(arena, run, "event");
    bool is_own = text_equal(text_at(arena, run, "head_repository.full_name"), job->repository);
    job->commit = text_at(arena, run, "head_sha");
    job->branch = text_at(arena, run, "head_branch");
    if (is_own && request && text_equal(event, "pull_request")) {
        job->pull_request = text_at(arena, request, "number");
        job->target = text_at(arena, request, "base.ref");
    } else if (!is_own || !is_about_its_ref(event)) {
        job->doubted = "workflow_run";
    }
}

/* Only the event's file says where the code comes from. */
static void read_github_event(struct arena *arena, struct ci_job *job)
{
    const char *path = VARIABLE("GITHUB_EVENT_PATH"), *name = VARIABLE("GITHUB_EVENT_NAME");
    GUARD(json_decref) json_t *event = path ? json_load_file(path, 0, NULL) : NULL;
    if (text_at(arena, event, "pull_request.head.sha")) {
        read_pull_request(arena, json_object_get(event, "pull_request"), job);
    } else if (json_object_get(event, "workflow_run") && !is_about_its_ref(name)) {
        read_workflow_run(arena, json_object_get(event, "workflow_run"), job);
    } else if (json_object_get(json_object_get(event, "issue"), "pull_request")) {
        /* A comment's event names the pull request, but not its head. */
        job->pull_request = text_at(arena, event, "issue.number");
        job->commit = NULL;
        job->branch = arena_format(arena, "pull/%s", job->pull_request ?: "");
    } else if (name && !is_about_its_ref(name)) {
        job->doubted = name;
    }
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
    else if (job.doubted && job.branch)
        job.branch = arena_format(&arena, "%s/%s", job.doubted, job.branch);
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
