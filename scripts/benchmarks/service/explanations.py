"""a hang, a culprit, variables and Python frames, by the command, the page and the API, at two sizes"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks import victims
from benchmarks.harness import ROOT, Bench, duration
from benchmarks.ingest.latency import PYTHON, compare, native_peers
from benchmarks.ingest.remote import traffic
from benchmarks.server import Server
from benchmarks.service.questions import typical

THREADS, FRAMES = (200, 2000), (30, 300)


class Case(NamedTuple):
    name: str
    core: Path
    binary: Path
    shows: str  # what the command and the page must both say
    peers: dict[str, list[object]]
    variables: bool = False


def gdb(binary: object, command: str) -> dict[str, list[object]]:
    return {f"gdb -ex '{command}'": ["gdb", "-nx", "-batch", "-ex", command, binary, None]}


def hangs(folder: Path) -> list[Case]:
    binary = folder / "hangs"
    subprocess.run(["g++", "-std=c++17", "-O2", "-g", "-w", "-pthread", ROOT / "tests" / "victims" / "hangs.cc",
                    "-o", binary], check=True)
    peers = {"eu-stack -s -i": native_peers(binary)["eu-stack -s -i"]}
    return [Case(f"a deadlock among {count} threads",
                 victims.dump(folder / f"hang{count}" / "core", binary, "transfer", "supervisor", count), binary,
                 "deadlock", peers) for count in THREADS]


def nested_calls(depth: int) -> str:
    """A C program that reads through a NULL member, under so many functions with arguments and locals."""
    calls = "".join(f"FRAME long step{n}(struct order *order, long sum) {{ char note[] = \"step {n}\"; "
                    f"struct order copy = *order; return step{n - 1}(order, sum + {n}) + weigh(note, &copy); }}\n"
                    for n in range(1, depth))
    return f"""#define FRAME __attribute__((noipa))
struct customer {{ long id, credit; }};
struct order {{ long id; const char *item; struct customer *customer; }};
FRAME long weigh(char *note, struct order *order) {{ return *note + order->id; }}
FRAME long step0(struct order *order, long sum) {{ return order->customer->credit + sum; }}
{calls}int main(void) {{ struct order order = {{42, "lamp"}}; return step{depth - 1}(&order, 0) != 0; }}
"""


def bad_pointers(folder: Path, depth: int) -> list[Case]:
    binary = folder / f"orders{depth}"
    binary.with_suffix(".c").write_text(nested_calls(depth))
    subprocess.run([*victims.COMPILER, binary.with_suffix(".c"), "-o", binary], check=True)
    core = victims.dump(folder / f"core.{binary.name}", binary)
    return [Case(f"a culprit under {depth} frames", core, binary, "customer", native_peers(binary)),
            Case(f"variables of {depth} frames", core, binary, f"step {depth - 1}", gdb(binary, "bt full"), True)]


def python_stack(folder: Path, depth: int) -> Case:
    script = folder / f"jobs{depth}.py"
    script.write_text("import ctypes\ndef job0(): ctypes.string_at(0)\n"
                      + "".join(f"def job{n}(): job{n - 1}()\n" for n in range(1, depth)) + f"job{depth - 1}()\n")
    return Case(f"{depth} Python frames", victims.dump(folder / f"core.{script.stem}", PYTHON, script),
                Path(PYTHON).resolve(), "job1", native_peers(PYTHON) | {
                    "pystack core --native": ["pystack", "core", "--native", None, PYTHON]})


def through_service(bench: Bench, server: Server, case: Case) -> None:
    """A hang's core is mostly holes, so it is sent as the collectors send it, compressed."""
    server.fetch("/api/v1/symbols", case.binary.read_bytes())
    packed = subprocess.run(["zstd", "-1", "--stdout", case.core], stdout=subprocess.PIPE, check=True).stdout
    uploading, answer = server.fetch("/api/v1/cores", packed)
    crash = json.loads(answer)["crashes"][0]["id"]
    page = f"/crashes/{crash}{'?variables=1' * case.variables}"
    if case.shows.encode() not in server.fetch(page)[1]:
        sys.exit(f"the page of {case.name} does not show '{case.shows}'")
    times = {"page": typical(lambda: server.fetch(page)[0])}
    if not case.variables:  # they are never stored
        times |= {"upload": uploading, "record": typical(lambda: server.fetch(f"/api/v1/crashes/{crash}")[0]),
                  "show": typical(lambda: bench.epicore("show", crash, "--db", server.db).seconds)}
    bench.figure("  stored", ", ".join(f"{name} {duration(seconds)}" for name, seconds in times.items()))


def run(bench: Bench) -> None:
    hung = hangs(bench.scratch)
    cases = [*hung, *(case for depth in FRAMES for case in bad_pointers(bench.scratch, depth)),
             *(python_stack(bench.scratch, depth) for depth in FRAMES)]
    for number, case in enumerate(cases):
        flags = ["--variables"] * case.variables
        if case.shows not in json.dumps(bench.rows("analyze", case.core, *flags)):
            sys.exit(f"the analysis of {case.name} does not show '{case.shows}'")
        compare(bench, case.name, [case.core] * 2, case.peers, *flags)
        shutil.rmtree(bench.environment["XDG_CACHE_HOME"])
        with Server(bench.scratch / f"{number}.db", bench.environment) as server:
            through_service(bench, server, case)
    bench.figure(f"from a bucket, {hung[-1].name}",
                 traffic(bench, hung[-1].core, "SELECT count(*) FROM crashes WHERE label = 'deadlock'"))
