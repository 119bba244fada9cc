"""The environments of CI jobs, and the ways in which `run` can get cores."""

import json
import os

import pytest

import lab
from service import service

__all__ = ["capture", "service", "step"]  # the fixtures

# The suite may itself be running in CI, whose variables must reach no test.
OUTSIDE_CI = {name: "" for name in os.environ
              if name.startswith(("GITHUB_", "GITLAB_", "CI_", "BUILDKITE"))
              or name in ("CI", "JENKINS_URL", "TF_BUILD")}


def github(commit, branch="main", **more):
    return {"GITHUB_ACTIONS": "true", "CI": "true", "GITHUB_SHA": commit, "GITHUB_REF_NAME": branch,
            "GITHUB_REF": f"refs/heads/{branch}", "GITHUB_JOB": "test", "GITHUB_RUN_ID": "77",
            "GITHUB_REPOSITORY": "acme/leaf", "GITHUB_SERVER_URL": "https://github.example", **more}


def pull_request(commit, number, branch="feature"):
    return github(commit, f"{number}/merge", GITHUB_REF=f"refs/pull/{number}/merge", GITHUB_HEAD_REF=branch,
                  GITHUB_BASE_REF="main")


def lines_of(done):
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]


@pytest.fixture(params=["trace", "kernel"])
def capture(request):
    if request.param == "kernel":
        lab.needs_kernel_cores()
    return request.param


@pytest.fixture
def step(tmp_path):
    """step("upload", ...) runs epicore in an empty working folder, outside CI unless `env` says otherwise."""
    for name in ("work", "tmp"):
        (tmp_path / name).mkdir()

    def run(*arguments, env=None, **options):
        own = {"TMPDIR": tmp_path / "tmp", "XDG_CACHE_HOME": tmp_path / "cache"}
        return lab.run(*arguments, env=OUTSIDE_CI | own | (env or {}), **{"cwd": tmp_path / "work", **options})
    return run
