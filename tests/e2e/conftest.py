import functools
import os

import pytest

pytest.register_assert_rewrite("lab")
import lab  # noqa: E402
from ingest_fixtures import *  # noqa: E402, F401, F403

os.environ.update(lab.NO_CLOUD_IDENTITY)


@pytest.fixture(scope="session")
def crash_program(tmp_path_factory):
    """victims/crash.c, with frame pointers. Shared: do not move or change it."""
    return lab.build("crash.c", tmp_path_factory.mktemp("victim") / "crash")


@pytest.fixture(scope="session")
def core_of(crash_program, tmp_path_factory):
    """core_of("null_deref", "nested") is a core of that crash. Shared: copy it before changing it."""
    @functools.cache
    def dumped(*arguments):
        return lab.dump([crash_program, *arguments], tmp_path_factory.mktemp("core") / "core")
    return dumped


@pytest.fixture
def db(tmp_path):
    return tmp_path / "test.db"
