"""Ordinary bugs that must not be taken for stranger mechanisms."""

import shutil

import pytest

import lab


@pytest.fixture(scope="module")
def crash(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mechanisms")
    binary = lab.build("mechanisms.c", folder / "mechanisms",
                       "gcc -O2 -g -falign-functions=1 -fno-stack-clash-protection")
    library = lab.build("mechanisms.c", folder / "plugin.so", "gcc -O2 -shared -fPIC")
    return lambda scenario: lab.dump([binary, scenario, library], folder / scenario)


@pytest.mark.parametrize("compiler", [
    "gcc -mindirect-branch=thunk -mfunction-return=thunk", "gcc -mindirect-branch=thunk-inline", "clang -mretpoline"])
def test_a_bad_callback_through_a_retpoline_is_a_call(compiler, tmp_path):
    binary = lab.build("mechanisms.c", tmp_path / "mechanisms", f"{compiler} -O2 -g -fcf-protection=none")
    truths = {"null_callback": "call-to-null: fire | main", "garbage_callback": "call-to-garbage: fire | main",
              "null_tail_callback": "call-to-null: pass_on | main"}
    records = lab.analyze_all([lab.dump([binary, scenario], tmp_path / scenario) for scenario in truths])
    assert [record["signature"] for record in records] == list(truths.values())
    assert not any(record["features"]["stack_slip"] or record["features"]["return_slot_damaged"] for record in records)


def test_a_frame_that_jumps_the_guard_is_a_stack_overflow(crash):
    assert lab.analyze(crash("large_frame"))["signature"] == "stack-overflow: has_large_frame | run_large_frame"


@pytest.mark.parametrize("scenario", ["trap", "handled_trap"])
def test_a_trap_that_ends_its_function_keeps_its_frame(crash, scenario):
    record = lab.analyze(crash(scenario))
    assert (lab.functions(record), record["instruction"], record["problems"]) == (["ends_in_trap", "main"], "int3", [])


def test_a_failed_alignment_check_is_no_sign_of_bad_hardware(crash):
    record = lab.analyze(crash("alignment_check"))
    assert (record["signature"], record["tags"]) == ("bus-error: checks_alignment | main", [])


@pytest.mark.parametrize("scenario, arrival", [("unloaded_callback", "call"), ("unloaded_caller", "return")])
def test_an_unloaded_library_is_named_as_the_cause(crash, scenario, arrival):
    core = crash(scenario)
    record = lab.analyze(core)
    assert (record["label"], record["features"]["arrival"]) == ("unloaded-code", arrival)
    text = lab.run("analyze", core).stdout
    assert "dlclose" in text and "overflow" not in text


def test_a_seccomp_kill_names_the_system_call(crash):
    core = crash("refused")
    record = lab.analyze(core)
    assert (record["signature"], record["features"]["system_call"]) == ("seccomp: is_refused | main", "getppid")
    assert "refused the system call getppid" in lab.run("analyze", core).stdout


def test_a_stripped_library_under_a_new_name_in_each_run_is_one_cluster(tmp_path):
    binary = lab.build("mechanisms.c", tmp_path / "mechanisms")
    built = lab.build("mechanisms.c", tmp_path / "plugin.so", "gcc -O2 -s -shared -fPIC")
    names = ["libstorejni8204719.so", "libXk3bQz.so", "tmpa_bcdefg"]
    cores = [lab.dump([binary, "fault_in_library", shutil.copy(built, tmp_path / name)], tmp_path / f"{name}.dumped")
             for name in names]
    records = lab.analyze_all(cores)
    assert [record["frames"][0]["module"] for record in records] == names
    (signature,) = {record["signature"] for record in records}
    assert signature.startswith("null-deref: library-")
