#include "unit.h"

#include "base/buffer.h"
#include "ci/job.h"

#include <sys/mman.h>
#include <unistd.h>

/* `variables` and `expected` are words of the form KEY=VALUE. */
static void check(const char *variables, const char *expected)
{
    GUARD(free) char *words = must_copy(variables);
    GUARD(facts_release) struct facts facts = {0};
    GUARD(buffer_release) struct buffer labels = {.limit = MIB};
    clearenv();
    for (char *rest = words, *value; (value = strsep(&rest, " "));) {
        const char *name = strsep(&value, "=");
        setenv(name, value, true);
    }
    assert_int_equal(job_add_labels(&facts), *expected != '\0');
    FOR_EACH (fact, &facts.list)
        buffer_printf(&labels, "%s%s=%s", labels.size ? " " : "", fact->key, fact->value);
    assert_string_equal(buffer_text(&labels), expected);
}

TEST(a_push_is_labelled_from_each_systems_variables)
{
    check("GITHUB_ACTIONS=true GITHUB_REPOSITORY=a/b GITHUB_SHA=c1 GITHUB_HEAD_REF= GITHUB_REF_NAME=main "
          "GITHUB_RUN_ID=7 GITHUB_JOB=test GITHUB_SERVER_URL=https://g.example",
          "ci=github repository=a/b commit=c1 branch=main pipeline=7 job=test "
          "job_url=https://g.example/a/b/actions/runs/7");
    check("GITLAB_CI=true CI_PROJECT_PATH=a/b CI_COMMIT_SHA=c1 CI_COMMIT_BRANCH=main CI_PIPELINE_ID=7 "
          "CI_JOB_NAME=test CI_JOB_URL=https://g.example/5",
          "ci=gitlab repository=a/b commit=c1 branch=main pipeline=7 job=test job_url=https://g.example/5");
    check("BUILDKITE=true BUILDKITE_REPO=https://bot:secret@g.example/a/b.git BUILDKITE_COMMIT=c1 "
          "BUILDKITE_BRANCH=main BUILDKITE_PULL_REQUEST=false BUILDKITE_BUILD_NUMBER=7 BUILDKITE_LABEL=test "
          "BUILDKITE_BUILD_URL=https://b.example/7 BUILDKITE_JOB_ID=5",
          "ci=buildkite repository=https://g.example/a/b.git commit=c1 branch=main pipeline=7 job=test "
          "job_url=https://b.example/7#5");
}

TEST(a_pull_request_has_its_own_branch)
{
    check("GITHUB_ACTIONS=true GITHUB_REF=refs/pull/9/merge GITHUB_REF_NAME=9/merge GITHUB_HEAD_REF=fix "
          "GITHUB_BASE_REF=main GITHUB_EVENT_PATH=/no/such/file",
          "ci=github branch=fix pull_request=9");
    check("BUILDKITE=true BUILDKITE_COMMIT=HEAD BUILDKITE_BRANCH=fix BUILDKITE_PULL_REQUEST=9 "
          "BUILDKITE_REPO=git@g.example:a/b.git BUILDKITE_PULL_REQUEST_REPO=https://g.example/a/b",
          "ci=buildkite repository=git@g.example:a/b.git branch=fix pull_request=9");
}

TEST(a_forks_branch_cannot_pass_for_the_baseline)
{
    check("GITHUB_ACTIONS=true GITHUB_REF=refs/pull/9/merge GITHUB_HEAD_REF=main GITHUB_BASE_REF=main",
          "ci=github branch=pull/9/main pull_request=9");
    check("GITLAB_CI=true CI_MERGE_REQUEST_IID=9 CI_MERGE_REQUEST_SOURCE_BRANCH_NAME=main "
          "CI_MERGE_REQUEST_SOURCE_PROJECT_ID=2 CI_MERGE_REQUEST_PROJECT_ID=1",
          "ci=gitlab branch=pull/9/main pull_request=9");
    check(
        "BUILDKITE=true BUILDKITE_BRANCH=main BUILDKITE_PULL_REQUEST=9 BUILDKITE_REPO=git@g.example:a/b.git "
        "BUILDKITE_PULL_REQUEST_REPO=https://g.example/eve/b.git",
        "ci=buildkite repository=git@g.example:a/b.git branch=pull/9/main pull_request=9");
}

/* A job of a/b whose variables say main. The event is JSON with single quotes. */
static void check_event(const char *name, const char *event, const char *expected)
{
    GUARD(close) int fd = memfd_create("event", 0);
    for (; *event; event++)
        assert_int_equal(write(fd, *event == '\'' ? "\"" : event, 1), 1);
    GUARD(free)
    char *variables =
        must_format("GITHUB_ACTIONS=true GITHUB_REPOSITORY=a/b GITHUB_SHA=tip GITHUB_REF_NAME=main "
                    "GITHUB_EVENT_NAME=%s GITHUB_EVENT_PATH=/proc/self/fd/%d",
                    name, fd);
    GUARD(free) char *labels = must_format("ci=github repository=a/b %s", expected);
    check(variables, labels);
}

#define RUN_OF(event, branch, repository, more)                                         \
    "{'workflow_run': {'event': '" event "', 'head_sha': 'c2', 'head_branch': '" branch \
    "', 'head_repository': {'full_name': '" repository "'}" more "}}"

TEST(a_job_that_github_runs_on_the_default_branch_is_labelled_by_its_event)
{
    check_event("workflow_run", RUN_OF("push", "main", "a/b", ""), "commit=c2 branch=main");
    check_event("workflow_run", RUN_OF("push", "fix", "a/b", ""), "commit=c2 branch=fix");
    check_event("workflow_run", RUN_OF("pull_request", "fix", "a/b", ", 'pull_requests': [{'number': 9}]"),
                "commit=c2 branch=fix pull_request=9");
    check_event("workflow_run", RUN_OF("pull_request", "main", "eve/b", ""),
                "commit=c2 branch=workflow_run/main");
    check_event("workflow_run", RUN_OF("issue_comment", "main", "a/b", ""),
                "commit=c2 branch=workflow_run/main");
    check_event("issue_comment", "{'issue': {'number': 9, 'pull_request': {}}}",
                "branch=pull/9 pull_request=9");
    check_event("pull_request_target",
                "{'pull_request': {'number': 9, 'head': {'sha': 'c2', 'ref': 'stable', 'repo': null}}}",
                "commit=c2 branch=pull/9/stable pull_request=9");
    check_event("schedule", "{}", "commit=tip branch=main");
}

TEST(a_branch_in_doubt_cannot_pass_for_the_baseline)
{
    check_event("repository_dispatch", "{}", "commit=tip branch=repository_dispatch/main");
    check_event("issue_comment", "{'issue': {'number': 9}}", "commit=tip branch=issue_comment/main");
    check_event("workflow_run", "not JSON", "commit=tip branch=workflow_run/main");
    check_event("pull_request_target", "", "commit=tip branch=pull_request_target/main");
}

TEST(another_system_is_only_marked_as_ci)
{
    check("CI=1", "ci=other");
    check("CI=false GITHUB_SHA=c1", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_push_is_labelled_from_each_systems_variables),
        cmocka_unit_test(a_pull_request_has_its_own_branch),
        cmocka_unit_test(a_forks_branch_cannot_pass_for_the_baseline),
        cmocka_unit_test(a_job_that_github_runs_on_the_default_branch_is_labelled_by_its_event),
        cmocka_unit_test(a_branch_in_doubt_cannot_pass_for_the_baseline),
        cmocka_unit_test(another_system_is_only_marked_as_ci),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
