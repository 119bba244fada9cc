"""one core, with an empty cache and of a known build, beside eu-stack, gdb and pystack"""

import shutil
import statistics
from pathlib import Path

from benchmarks import victims
from benchmarks.harness import ROOT, Bench

ROUNDS, PYTHON = 5, "/usr/bin/python3"


def compare(bench: Bench, name: str, cores: list[Path], peers: dict[str, list[object]], *flags: str) -> None:
    """In each round the first core meets an empty cache, and the others are other crashes of its build. In a
    peer's command, None stands for the core."""
    first, later = [], []
    for _ in range(ROUNDS):
        shutil.rmtree(bench.environment["XDG_CACHE_HOME"], ignore_errors=True)
        first.append(bench.epicore("analyze", cores[0], *flags))
        later += [bench.epicore("analyze", core, *flags) for core in cores[1:]]
    cold, warm = statistics.median_low(first), statistics.median_low(later)
    bench.figure(f"{name}: epicore analyze", f"{cold} with an empty cache; {warm} later")
    for peer, words in peers.items():
        if not shutil.which(str(words[0])):
            bench.figure(f"  {peer}", "not installed")
            continue
        theirs = statistics.median_low([bench.measure(*(word or core for word in words), check=False)
                                        for core in cores])
        bench.figure(f"  {peer}", f"{theirs}: {theirs.seconds / cold.seconds:.1f} and "
                     f"{theirs.seconds / warm.seconds:.1f} times ours")


def native_peers(binary: object) -> dict[str, list[object]]:
    return {"eu-stack -s -i": ["eu-stack", "-s", "-i", "-e", binary, "--core", None],
            "gdb -batch -ex bt": ["gdb", "-nx", "-batch", "-ex", "bt", binary, None]}


def run(bench: Bench) -> None:
    binary = victims.build(bench.scratch / "crash")
    cores = [victims.dump(bench.scratch / name, binary, name)
             for name in ("null_deref", "failed_assert", "double_free")]
    compare(bench, "a small program", cores, native_peers(binary))

    service = ROOT / "tests" / "victims" / "runtimes" / "service.py"
    cores = [victims.dump(bench.scratch / name, PYTHON, service, name, "libc.so.6")
             for name in ("load_index", "drain_queue", "lose_state")]
    compare(bench, "Python", cores, native_peers(PYTHON) | {
        "pystack core": ["pystack", "core", None, PYTHON],
        "pystack core --native": ["pystack", "core", "--native", None, PYTHON]})
