"""Builds the service, and makes it dump core."""

import os
import resource
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
EPICORE = Path(os.environ.get("EPICORE", HERE.parents[1] / "build" / "epicore")).resolve()
COMPILER = ["g++", "-std=c++17", "-O2", "-g", "-pthread", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"]
LIBUNWIND = ["-Wl,--no-as-needed", "-lunwind"]


class Service:
    def __init__(self, binary: Path):
        """Links GNU libunwind, as the service in the story does, where it is installed."""
        self.binary = binary
        command = [*COMPILER, *map(str, sorted((HERE / "service").glob("*.cc"))), "-o", str(binary)]
        if subprocess.run(command + LIBUNWIND, stderr=subprocess.DEVNULL).returncode:
            subprocess.run(command, check=True)
        self.kernel_dumps = kernel_may_write_cores()

    def crash(self, fault: str, site: str, passes: int, core: Path) -> bool:
        """Whether it died, and left `core`."""
        command = [str(self.binary), fault, site, str(passes)]
        if fault == "race":
            return dump(under_gdb(HERE / "aim_signal.py", command), core)
        if self.kernel_dumps:
            # Only the child's limit is raised, and the kernel's settings are left alone.
            return dump(["sh", "-c", 'ulimit -c "$(ulimit -H -c)" && exec "$@"', "sh", *command], core)
        return dump([str(EPICORE), "run", "--capture", "trace", "--full", "--keep", ".", "--", *command], core)


def kernel_may_write_cores() -> bool:
    """False where cores go to a collector or another folder. EPICORE_TEST_TRACER=1 takes that path anywhere."""
    pattern = Path("/proc/sys/kernel/core_pattern").read_text()
    unlimited = resource.getrlimit(resource.RLIMIT_CORE)[1] == resource.RLIM_INFINITY
    return pattern.startswith("core") and "/" not in pattern and unlimited and not os.environ.get("EPICORE_TEST_TRACER")


def under_gdb(script: Path, command: list[str]) -> list[str]:
    # Reading the C library's debug info would take longer than all the rest.
    quick = ["-iex", "set debug-file-directory /nonexistent"]
    return ["gdb", "-nx", "-batch", *quick, "-x", str(script), "--args", *command]


def dump(command: list[str], core: Path) -> bool:
    # The user's environment may hold secrets, and would end up in every core.
    environment = {"PATH": os.environ.get("PATH", os.defpath), "SHELL": "/bin/sh"}
    with tempfile.TemporaryDirectory(dir=core.parent) as folder:
        try:
            subprocess.run(command, cwd=folder, env=environment, timeout=60, stdin=subprocess.DEVNULL,
                           stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        except (subprocess.TimeoutExpired, FileNotFoundError):
            return False
        for written in Path(folder).glob("core*"):
            if written.suffix != ".json":
                written.rename(core)
                return True
    return False
