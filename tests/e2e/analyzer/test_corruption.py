"""Damaged stacks, faults of the hardware, and the ordinary bugs that look like them."""

import signal

import pytest

import elfcore
import lab


@pytest.mark.parametrize("damage", ["address", "pointer", "both"])
def test_frames_above_a_smashed_frame_record_are_rebuilt(odd, damage):
    record = lab.analyze(odd("smashed", damage))
    # main calls through a pointer, so nothing names the frame whose address was overwritten.
    lost = "smashed" if damage == "pointer" else None
    assert lab.functions(record) == ["fault", "smashes_caller", "victim", lost, "main"]
    assert (record["label"], record["features"]["return_slot_damaged"]) == ("null-deref", damage != "pointer")


@pytest.mark.parametrize("scenario, function, slip", [
    ("upward_slip", "slips_up", 8), ("slip_then_abort", "slip_then_abort", -8),
    ("slip_then_call", "slip_then_call", -8)])
def test_a_slip_is_named_whatever_faults_first(odd, scenario, function, slip):
    record = lab.analyze(odd(scenario))
    assert record["label"] == "misaligned-stack" and lab.functions(record)[-2:] == [scenario, "main"]
    assert (record["features"]["slip_function"], record["features"]["stack_slip"]) == (function, slip)


def test_a_function_with_a_frame_of_no_fixed_size_is_named_after_its_bad_return(odd):
    assert lab.analyze(odd("grown_frame"))["returned_from"] == "grown_frame"


def test_an_earlier_callees_residue_does_not_name_it_for_a_leaf_that_left_none(odd):
    record = lab.analyze(odd("stale_residue"))
    assert "innocent+" in str(record["red_zone"])
    assert (record["returned_from"], lab.functions(record)) == (None, ["calls_both", "stale_residue", "main"])


def test_the_popped_registers_tell_a_slipped_return_to_null_from_a_tail_jump(odd):
    assert lab.analyze(odd("virtual_call", "slips"))["label"] == "misaligned-stack"
    assert lab.analyze(odd("virtual_call", "jumps"))["label"] == "call-to-null"


def test_alignment_alone_is_no_slip(odd):
    assert lab.analyze(odd("unaligned_leaf", pointers=False))["label"] == "return-to-garbage"
    record = lab.analyze(odd("own_convention"))
    assert (record["label"], lab.functions(record)[1:4]) == ("null-deref", ["builtin", "interpret", "own_convention"])
    record = lab.analyze(odd("misaligned_heap"))
    assert (record["label"], record["features"]["access"]) == ("bad-access", "misaligned")


@pytest.mark.parametrize("number, code, address, reason", [
    (signal.SIGSEGV, 1, 0x12345678, "the instruction addresses other memory"),
    (signal.SIGILL, 2, 0, "every CPU has this instruction"),
    (signal.SIGFPE, 1, 0, "the instruction does not divide"),
])
def test_a_fault_that_the_instruction_cannot_cause_is_tagged(core_of, tmp_path, number, code, address, reason):
    record = lab.analyze(elfcore.Core(core_of("null_deref")).set_signal(number, code, address).save(tmp_path / "core"))
    assert (record["tags"], record["features"]["impossible"]) == (["impossible-fault"], reason)


def test_a_machine_check_wins_over_the_access(core_of, tmp_path):
    core = elfcore.Core(core_of("null_deref")).set_signal(signal.SIGBUS, 4, 0x1000)
    record = lab.analyze(core.save(tmp_path / "core"))
    assert (record["label"], record["si_code"], record["tags"]) == ("machine-check", "BUS_MCEERR_AR", [])
