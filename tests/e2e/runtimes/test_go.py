"""Go's panics and fatal errors, with and without symbols, and through cgo."""

import pytest

import lab

OUTER = " | main.dispatch | main.main"
CRASHES = {
    "settle": ("panic: main.(*ledger).entry | main.settle | main.dispatch",
               "panic: runtime error: invalid memory address or nil pointer dereference"),
    "audit": ("panic: main.(*ledger).entry | main.audit | main.dispatch",
              "panic: runtime error: index out of range [5] with length 2"),
    "giveUp": ("panic: main.giveUp" + OUTER, "panic: over quota by 42"),
    "giveCode": ("panic: main.giveCode" + OUTER, "panic: -1000"),
    "release": ("panic: main.release" + OUTER, "fatal error: sync: unlock of unlocked mutex"),
    "descend": ("stack-overflow: main.descend", "fatal error: stack overflow"),
    "visitRows": ("panic: main.release | main.visitRow | main.visitRows",
                  "fatal error: sync: unlock of unlocked mutex"),
}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    lab.needs_kernel_cores()
    folder = tmp_path_factory.mktemp("go")
    env = lab.environment({"GOCACHE": folder / "cache", "GOFLAGS": "", "GOPROXY": "off", "CGO_ENABLED": 1})
    lab.shell("go", "build", "-o", folder / "service", "service.go", "callback.go", env=env,
              cwd=lab.VICTIMS / "runtimes")
    return folder / "service"


def crash(binary, scenario, folder):
    return lab.dump([binary, scenario], folder / f"core.{scenario}", env=lab.environment({"GOTRACEBACK": "crash"}))


@pytest.mark.parametrize("stripped", [False, True])
def test_each_bug_has_its_goroutines_stack_and_the_runtimes_last_words(service, tmp_path, stripped):
    if stripped:
        lab.shell("strip", service, "-o", tmp_path / "service")
        service = tmp_path / "service"
    records = lab.analyze_all([crash(service, scenario, tmp_path) for scenario in CRASHES])
    assert {name: (record["signature"], record["message"]) for name, record in zip(CRASHES, records)} == CRASHES
    for record in records:
        assert (record["features"]["chain_end"], record["features"]["return_slot_damaged"]) == ("root", False)
    source = (lab.VICTIMS / "runtimes" / "service.go").read_text().splitlines()
    lines = {frame["function"]: source[frame["line"] - 1] for frame in records[0]["frames"]
             if frame["function"].startswith("main.")}
    assert "l.entries[index]" in lines["main.(*ledger).entry"] and "missing.entry(0)" in lines["main.settle"]


@pytest.mark.parametrize("scenario, function", [("readRow", "read_row"), ("rejectRow", "reject_row")])
def test_a_crash_in_c_leads_back_to_its_goroutine(service, tmp_path, scenario, function):
    record = lab.analyze(crash(service, scenario, tmp_path))
    ours = [function, f"main.{scenario}", "main.dispatch"]
    assert [name for name in lab.functions(record) if name in ours] == ours
    assert f"main.{scenario}" in record["signature"]


def test_a_failed_allocation_is_tagged(service, tmp_path):
    record = lab.analyze(crash(service, "reserve", tmp_path))
    assert (record["symbol"], record["tags"]) == ("main.reserve", ["out-of-memory"])


@pytest.mark.parametrize("scenario", ["giveUp", "descend", "rejectRow"])
def test_every_source_gives_the_same_record(service, tmp_path, check_every_source, scenario):
    check_every_source(crash(service, scenario, tmp_path))
