"""What the end-to-end tests share: building victims, collecting their cores, calling epicore."""

import contextlib
import functools
import json
import os
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
VICTIMS = ROOT / "tests" / "victims"
EPICORE = Path(os.environ.get("EPICORE", ROOT / "build" / "epicore")).resolve()
FRAME_POINTERS = "gcc -O2 -g -fno-omit-frame-pointer -fstack-protector-strong"
NO_FRAME_POINTERS = "gcc -O2 -g -fomit-frame-pointer -fstack-protector-strong"
SANITIZER_EXIT = 99
# The clouds' own switches, so that no test asks a real metadata service or uses the profiles of whoever runs it.
NO_CLOUD_IDENTITY = {"AWS_EC2_METADATA_DISABLED": "true", "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
                     "AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}


def missing(what):
    """Skips the test, saying why; in CI, where everything must be there, fails it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def tool(name):
    return shutil.which(name) or missing(name)


def library(module):
    """Skips the test where the build had to do without an optional library."""
    if subprocess.run(["pkg-config", "--exists", module]).returncode:
        missing(module)


def run(*arguments, status=0, env=None, **options):
    """Runs epicore and checks its exit status (None: any but a sanitizer's). `env` adds variables."""
    options = {"text": True, "timeout": 120, "errors": "replace" if options.get("text", True) else None, **options}
    done = subprocess.run(command(*arguments), capture_output=True, env=environment(env), **options)
    assert done.returncode != SANITIZER_EXIT, done.stderr
    assert status is None or done.returncode == status, f"exit {done.returncode}: {done.stderr}"
    return done


def command(*arguments):
    return [str(word) for word in (EPICORE, *arguments)]


def environment(extra=None):
    """The test's own, without whatever would send epicore to a server or a database of the user's."""
    foreign = ("AWS_", "AZURE_", "DEBUGINFOD_", "EPICORE_", "IDENTITY_", "OTEL_")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(foreign) and not k.lower().endswith("_proxy")}
    sanitizers = {name: f"exitcode={SANITIZER_EXIT}" for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS")}
    return kept | NO_CLOUD_IDENTITY | sanitizers | {key: str(value) for key, value in (extra or {}).items()}


def rows(*arguments, **options):
    return [json.loads(line) for line in run(*arguments, "--json", **options).stdout.splitlines()]


def sql(db, query):
    return rows("sql", query, "--db", db)


def analyze(core, *options):
    (record,) = rows("analyze", core, *options)
    return record


def functions(record, module=None):
    """The functions on the faulting stack (of one module, if given), innermost first, down to main."""
    names = [frame["function"] for frame in record["frames"] if module in (None, frame["module"])]
    return names[: names.index("main") + 1] if "main" in names else names


def write_lines(path, objects):
    path.write_text("".join(json.dumps(each) + "\n" for each in objects))
    return path


def build(source, binary, compiler=FRAME_POINTERS, libraries=""):
    binary.parent.mkdir(parents=True, exist_ok=True)
    words = compiler.split()
    if "-fuse-ld=gold" in words:
        tool("ld.gold")  # newer binutils leave it out
    subprocess.run([tool(words[0]), *words[1:], "-w", "-pthread", VICTIMS / source, "-o", binary, *libraries.split()],
                   check=True)
    return binary


@functools.cache
def kernel_writes_cores():
    """False where cores go to a collector. EPICORE_TEST_TRACER=1 tests that path on any machine."""
    pattern = Path("/proc/sys/kernel/core_pattern").read_text()
    unlimited = resource.getrlimit(resource.RLIMIT_CORE)[1] == resource.RLIM_INFINITY
    return pattern.startswith("core") and "/" not in pattern and unlimited and not os.environ.get("EPICORE_TEST_TRACER")


def needs_kernel_cores():
    if not kernel_writes_cores():
        pytest.skip("needs a core_pattern of 'core': the tracer cannot stand in for the kernel here")


def try_dump(words, core, core_limit=resource.RLIM_INFINITY, **options):
    """Runs a program and moves the core of its death to `core`. None if there is none."""
    words = [str(word) for word in words]
    if not kernel_writes_cores():
        words, core_limit = command("run", "--capture", "trace", "--full", "--keep", ".", "--", *words), 0

    def set_limits():
        resource.setrlimit(resource.RLIMIT_CORE, (core_limit,) * 2)
        resource.setrlimit(resource.RLIMIT_STACK, (8 << 20,) * 2)

    core.parent.mkdir(parents=True, exist_ok=True)
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": environment(), **options}
    with tempfile.TemporaryDirectory(dir=core.parent) as folder:
        subprocess.run(words, cwd=folder, timeout=120, preexec_fn=set_limits, **options)
        for written in Path(folder).glob("core*"):
            if written.suffix != ".json":
                return written.rename(core)
    return None


def dump(words, core, **options):
    return try_dump(words, core, **options) or pytest.fail(f"no core from {words}")


def gcore(words, core, handled=False):
    """A core as gdb writes it, at the fatal signal: the second, if a handler raises it again."""
    steps = ["run", *["continue"] * handled, f"gcore {core}", "kill"]
    shell("gdb", "-nx", "-batch", "-iex", "set auto-solib-add off", *[f"-ex={step}" for step in steps],
          "--args", *words, env=environment())
    return core


def analyze_all(cores, *options):
    records = rows("analyze", *cores, *options)
    assert len(records) == len(cores)
    return records


def shell(*words, **options):
    """Runs another program, which must be installed and must succeed, and gives its output."""
    words = [tool(str(words[0])), *map(str, words[1:])]
    return subprocess.run(words, check=True, capture_output=True, text=True, **options).stdout


def read_terminal(ours):
    """All that was written to a pty whose other end is closed. It comes in pieces, and its end is an error."""
    shown = b""
    with open(ours, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
        while piece := terminal.read(4096):
            shown += piece
    return shown.decode()
