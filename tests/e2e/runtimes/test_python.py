"""CPython's frames, compared with the interpreter's own account of them. EPICORE_TEST_PYTHONS names more
interpreters, separated by colons."""

import functools
import json
import os
import random
import shutil
import struct
from pathlib import Path

import pytest

import lab
from blob_servers import INSTALLED
from elfcore import NT_PRSTATUS, Core
from packing import ingest

SERVICE = lab.VICTIMS / "runtimes" / "service.py"
SYSTEM = "/usr/bin/python3"
PYTHONS = [SYSTEM, *(str(INSTALLED / f"python-{release}" / "bin" / "python") for release in ("3.9", "3.14")),
           *filter(None, os.environ.get("EPICORE_TEST_PYTHONS", "").split(":"))]
every_python = pytest.mark.parametrize("python", PYTHONS, ids=lambda path: Path(path).parents[1].name)


@pytest.fixture(scope="module")
def crash(rows_library, tmp_path_factory):
    """crash(PYTHON, SCENARIO) is the core, and the frames that the interpreter had just before."""
    @functools.cache
    def dumped(python, scenario, *more):
        folder = tmp_path_factory.mktemp("python")
        with open(folder / "frames", "w") as out:
            core = lab.dump([lab.tool(python), SERVICE, scenario, rows_library, *more], folder / "core", stdout=out)
        return core, json.loads((folder / "frames").read_text() or "null")
    return dumped


def python_frames(frames):
    return [[frame["function"], frame["file"], frame["line"]] for frame in frames if frame["kind"] == "python"]


@every_python
def test_the_frames_are_those_that_python_had(crash, python):
    crashes = [crash(python, "main"), crash(python, "through_objects"), crash(python, "through_coroutine"),
               crash(python, "load_shard", "faulthandler")]
    for record, (_, expected) in zip(lab.analyze_all([core for core, _ in crashes]), crashes):
        assert python_frames(record["frames"]) == expected
        assert (record["label"], record["labels"]) == ("null-deref", {"script": "service.py"})
        assert record["program"].startswith("python3")


@every_python
def test_python_stands_among_the_native_frames_in_place_of_the_interpreter(crash, python):
    record = lab.analyze(crash(python, "through_callback")[0])
    names = lab.functions(record)
    ours = ["read_row", "load_shard", "for_each_row", "through_callback", "dispatch"]
    assert [name for name in names if name in ours] == ours
    among = record["frames"][names.index("load_shard"):names.index("dispatch")]
    assert record["program"] not in [frame["module"] for frame in among]
    assert record["signature"] == (
        "null-deref: read_row | service:load_shard | service:through_callback | service:dispatch")
    assert record["symbol"] == "service:load_shard"


@every_python
def test_a_fatal_error_has_its_text(crash, python):
    records = lab.analyze_all([crash(python, "lose_state")[0], crash(python, "lose_rows")[0]])
    assert [(record["signature"], record["message"]) for record in records] == [
        ("abort: service:lose_state | service:dispatch", "the state is lost"),
        ("abort: lose_rows | service:lose_rows | service:dispatch", "lose_rows: no rows are left")]


@every_python
def test_a_hang_is_named_after_the_thread_that_holds_the_gil(crash, python):
    record = lab.analyze(crash(python, "hold_gil")[0])
    group_of = {name: group for group in record["threads"] for name, _, _ in python_frames(group["frames"])}
    holder, waiter = group_of["hold_gil"], group_of["wait_for_gil"]
    assert holder["tids"] == [record["features"]["gil_holder"]] == [waiter["holder"]]
    assert (waiter["lock_name"], record["symbol"]) == ("the GIL", "service:hold_gil")


@every_python
def test_every_source_gives_the_same_record(crash, check_every_source, python):
    check_every_source(crash(python, "lose_state")[0])


def test_the_standard_library_does_not_name_a_crash(crash):
    records = lab.analyze_all([crash(SYSTEM, name)[0] for name in ("load_index", "load_names", "drain_queue")])
    assert [record["signature"] for record in records] == [
        "null-deref: service:load_index | service:dispatch", "null-deref: service:load_names | service:dispatch",
        "abort: service:drain_queue | service:dispatch"]


def test_installed_packages_name_a_crash_only_where_no_other_code_can(tmp_path):
    package = tmp_path / "lib" / "python3.11" / "site-packages" / "depot"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("import ctypes\ndef fetch(): ctypes.string_at(0)\n")
    (package / "__main__.py").write_text("import depot\ndepot.fetch()\n")
    (tmp_path / "shop.py").write_text("import depot\ndef restock(): depot.fetch()\nrestock()\n")
    env = lab.environment({"PYTHONPATH": package.parent})
    shop, depot = lab.analyze_all([lab.dump([SYSTEM, *words], tmp_path / f"core.{len(words)}", env=env)
                                   for words in ([tmp_path / "shop.py"], ["-m", "depot"])])
    assert (shop["signature"], shop["labels"]) == ("null-deref: shop:restock | shop:<module>", {"script": "shop.py"})
    assert (depot["signature"], depot["labels"]) == ("null-deref: depot:fetch | depot:<module>", {"script": "depot"})


def test_a_deep_recursion_is_folded_and_a_runaway_one_is_named_by_its_cycle(crash):
    core, expected = crash(SYSTEM, "descend")
    deep, runaway = lab.analyze_all([core, crash(SYSTEM, "overflow")[0]])
    shown = python_frames(deep["frames"])
    assert len(shown) < 20 and len(shown) + sum(frame["omitted"] or 0 for frame in deep["frames"]) == len(expected)
    assert runaway["signature"] == "stack-overflow: service:overflow"


def test_the_frames_need_no_binary(crash, tmp_path):
    core, expected = crash(SYSTEM, "through_coroutine")
    record = lab.analyze(core, "--sysroot", tmp_path)
    assert {module["symbols"] for module in record["modules"]} <= {"missing", None}
    assert python_frames(record["frames"]) == expected


def test_an_interpreter_under_another_name_is_known_by_its_symbols(tmp_path):
    shutil.copy(SYSTEM, tmp_path / "gateway")
    (tmp_path / "start.py").write_text("import os\ndef give_up(): os.abort()\ngive_up()\n")
    record = lab.analyze(lab.dump([tmp_path / "gateway", "-S", tmp_path / "start.py"], tmp_path / "core"))
    assert [name for name, _, _ in python_frames(record["frames"])] == ["give_up", "<module>"]


def test_a_thread_whose_descriptor_is_lost_is_found_in_the_list(crash, tmp_path):
    path, expected = crash(SYSTEM, "through_coroutine")
    core = Core(path)
    (pointer,) = struct.unpack_from("<Q", core.bytes, core.note(NT_PRSTATUS) + 112 + 21 * 8)
    at = next(offset + pointer - start for _, _, offset, start, _, size, _, _ in core.segments
              if start <= pointer < start + size)
    core.bytes[at:at + 2304] = bytes(2304)
    assert python_frames(lab.analyze(core.save(tmp_path / "core"))["frames"]) == expected


def test_an_unknown_release_gives_the_native_stack_and_says_so(tmp_path):
    shutil.copy(SYSTEM, tmp_path / "python3.27")
    record = lab.analyze(lab.dump([tmp_path / "python3.27", "-S", "-c", "import os; os.abort()"], tmp_path / "core"))
    assert not python_frames(record["frames"]) and "_PyEval_EvalFrameDefault" in lab.functions(record)
    assert "no Python frames: this is Python 3.27, and only 3.9 to 3.14 are read" in record["problems"]


@every_python
def test_a_damaged_state_ends_the_frames_and_not_the_analysis(crash, python, tmp_path, db):
    """A specimen's small pieces are the fields that were read, so nearly every change hits one."""
    core, _ = crash(python, "through_coroutine")
    ingest(db, core)
    lab.run("show", lab.analyze(core)["id"], "--specimen", tmp_path / "specimen", "--db", db)
    whole, chance, cores = Core(tmp_path / "specimen"), random.Random(1), []
    slots = [(offset + at, start + at) for kind, flags, offset, start, _, size, _, _ in whole.segments
             if kind == 1 and flags & 2 and size < 1024 for at in range(0, size, 8)]
    for number in range(40):
        damaged = Core(whole.bytes)
        for offset, address in chance.sample(slots, 8):
            word = chance.choice([0, 2**64 - 1, address - 8, address - 24, address - 48, chance.choice(slots)[1]])
            struct.pack_into("<Q", damaged.bytes, offset, word)
        cores.append(damaged.save(tmp_path / f"core.{number}"))
    problems = [problem for record in lab.analyze_all(cores) for problem in record["problems"]]
    assert any("Python stack is incomplete" in problem for problem in problems)
