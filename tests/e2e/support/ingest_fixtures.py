"""Fixtures for the tests of ingest; conftest.py loads them."""

import contextlib
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

import lab
from mock_server import MockServer


@pytest.fixture(scope="session", autouse=True)
def own_symbol_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def cache_home(own_symbol_cache, tmp_path_factory, monkeypatch):
    """Each test begins with an empty cache, so that what another left there cannot hide a fault."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="session")
def small_core(core_of):
    """A small core: its path, its bytes and its record."""
    path = core_of("null_deref", "nested")
    return SimpleNamespace(path=path, data=path.read_bytes(), record=lab.analyze(path))


@pytest.fixture(scope="session")
def large_core(core_of):
    """The same for one with 20 threads and a heap of 8 MiB that does not compress away."""
    path = core_of("failed_assert", "none", "20", "8")
    return SimpleNamespace(path=path, data=path.read_bytes(), record=lab.analyze(path))


@pytest.fixture(scope="session")
def orphan_core(tmp_path_factory):
    """A core whose binary is no longer where it ran, with the record that it had while it was."""
    folder = tmp_path_factory.mktemp("orphan")
    binary = lab.build("crash.c", folder / "ran" / "leaf", f"{lab.FRAME_POINTERS} -DORPHAN -Wl,--build-id=uuid")
    path = lab.dump([binary, "null_deref", "nested"], folder / "cores" / "core")
    record = lab.analyze(path)
    symbols = binary.parent.rename(folder / "symbols")
    debug, stripped = folder / "leaf.debug", folder / "leaf.stripped"
    subprocess.run(["objcopy", "--only-keep-debug", symbols / "leaf", debug], check=True)
    subprocess.run(["strip", symbols / "leaf", "-o", stripped], check=True)
    return SimpleNamespace(path=path, data=path.read_bytes(), record=record, symbols=symbols, debug=debug.read_bytes(),
                           stripped=stripped.read_bytes(), binary=(symbols / "leaf").read_bytes())


@pytest.fixture
def mock():
    with MockServer() as server:
        yield server


@pytest.fixture
def background(tmp_path):
    """Starts epicore, and ends it with the test. The process has `log` and `workers()` too."""
    started = []

    def start(*arguments, env=None, **options):
        log = tmp_path / f"background-{len(started)}.log"
        with open(log, "w") as out:
            process = subprocess.Popen(lab.command(*arguments), env=lab.environment(env), stdout=out, stderr=out,
                                       **options)
        process.log, process.workers = log, lambda: children_of(process.pid)
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        assert process.wait() != lab.SANITIZER_EXIT, process.log.read_text()


def children_of(pid):
    """The live ones that have become workers."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            name, _, rest = stat.read_text().rpartition(") ")
            if name.endswith("(epicore-child") and rest.split()[:2] in ([state, str(pid)] for state in "RSDT"):
                found.append(int(stat.parent.name))
    return found


@pytest.fixture(scope="session")
def unshare():
    """The words that run a command as root of its own user namespace."""
    words = [shutil.which("unshare") or "unshare", "--map-root-user"]
    if subprocess.run([*words, "--net", "--mount", "true"], capture_output=True).returncode:
        lab.missing("user namespaces")
    return words
