"""Real cores for the benchmarks, from the tests' program that crashes in chosen ways."""

import resource
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import ROOT

COMPILER = ["gcc", "-O2", "-g", "-w", "-pthread", "-fno-omit-frame-pointer", "-fstack-protector-strong"]
SOURCE = ROOT / "tests" / "victims" / "crash.c"
SCENARIOS = ["null_deref", "null_call", "heap_call", "failed_assert", "plain_abort", "double_free", "smashed_canary",
             "divide_by_zero", "trap", "shrunk_file", "slipped_rsp", "slipped_rsp_then_spill"]
HANDLERS = ["none", "nested", "altstack"]
PAGE = 4096
WITH_LINES = "SELECT count(DISTINCT crash_id) FROM frames WHERE function = 'run_query' AND line > 0"


def build(binary: Path, *more: object) -> Path:
    binary.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run([*COMPILER, SOURCE, *map(str, more), "-o", binary], check=True)
    return binary


def dump(core: Path, *command: object) -> Path:
    resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)
    core.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=core.parent) as folder:
        subprocess.run([str(word) for word in command], cwd=folder, stdout=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL)
        for written in Path(folder).glob("core*"):
            return written.rename(core)
    sys.exit("the benchmarks need the kernel to write cores: a core_pattern of 'core', and no hard limit on their size")


def population(folder: Path, binary: Path, count: int) -> list[Path]:
    """Every scenario in turn, under each handler in turn."""
    return [dump(folder / f"core.{n}", binary, SCENARIOS[n % len(SCENARIOS)],
                 HANDLERS[n // len(SCENARIOS) % len(HANDLERS)])
            for n in range(count)]


def with_another_id(head: bytes, number: int) -> bytes:
    """The start of a kernel's core, with another CPU time in its first note, and so with another id."""
    (notes,) = struct.unpack_from("<Q", head, 72)
    user_time = notes + 20 + 48
    return head[:user_time] + struct.pack("<Q", number) + head[user_time + 8:]


def stored_frame(data: bytes) -> bytes:
    """A zstd frame that holds the bytes as they are."""
    return b"\x28\xb5\x2f\xfd\x00\x18" + (len(data) << 3 | 1).to_bytes(3, "little") + data


def packed_copies(core: bytes, numbers: range) -> Iterator[tuple[int, bytes]]:
    """The core under another id for each number, compressed with zstd. Only its first page is packed anew."""
    tail = subprocess.run(["zstd", "-1"], input=core[PAGE:], stdout=subprocess.PIPE, check=True).stdout
    return ((number, stored_frame(with_another_id(core[:PAGE], number)) + tail) for number in numbers)
