"""The real signal race in GNU libunwind, and the bugs that look like it."""

import pytest

import lab

RACE, SUSPECTED = "unwinder-signal-race", "suspected-unwinder-race"


@pytest.fixture(scope="module")
def racer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("race")
    lab.library("libunwind-generic")
    return lab.build("race.cc", folder / "race", "g++ -O2 -g -fno-omit-frame-pointer", "-Wl,--no-as-needed -lunwind")


def test_the_libunwind_race_is_one_cluster_and_its_unproven_cases_another(racer):
    lab.needs_kernel_cores()
    window = lab.build("race_window.c", racer.with_name("window"))
    records = {}
    for fatal in ("none", "altstack", "folly"):
        for landing in (1, 4):
            command = [window, landing, racer, fatal]
            core = lab.try_dump(command, racer.with_name("dumped")) or pytest.skip("this libunwind has the fix")
            records[fatal, landing] = lab.analyze(core)
    for (fatal, _), record in records.items():
        assert record["label"].startswith("return-to-") and record["exception"] == "std::runtime_error"
        # A handler on the same stack erases the signal's frame; whether the cursor survives depends on the CPU.
        proven = fatal != "folly" or record["features"]["race_replay"]
        assert set(record["tags"]) == {RACE if proven else SUSPECTED, "during-unwind"}
        assert record["signature"].startswith(RACE if proven else "bad return during-unwind")
    assert lab.functions(records["none", 1])[0] != lab.functions(records["none", 4])[0]
    assert records["none", 1]["signature"] == records["none", 4]["signature"]
    assert not records["folly", 1]["features"]["race_proof"]
    assert "pull request 928" in " ".join(lab.run("analyze", racer.with_name("dumped")).stdout.split())


@pytest.mark.parametrize("bug, label", [
    ("null_return", "return-to-null"), ("null_call", "call-to-null"), ("null_jump", "call-to-null")])
def test_look_alikes_are_not_taken_for_the_race(racer, bug, label):
    for when in ("after", "destructor"):
        record = lab.analyze(lab.dump([racer, "folly", bug, when], racer.with_name("dumped")))
        assert record["label"] == label and not {RACE, SUSPECTED} & set(record["tags"])
