"""The original fault under handlers that keep no siginfo, crash, abort, or have nothing to do with it."""

import pytest

import lab

FAULTS = {
    "null": ("null-deref", "SIGSEGV"),
    "divide": ("divide-error", "SIGFPE"),
    "trap": ("illegal-instruction", "SIGILL"),
    "abort": ("abort", "SIGABRT"),
    "killed": ("external-signal", "SIGSEGV"),
}


@pytest.fixture(scope="module")
def record_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("handlers")
    binary = lab.build("handlers.c", folder / "handlers", lab.NO_FRAME_POINTERS)
    return lambda *arguments: lab.analyze(lab.dump([binary, *arguments], folder / "core"))


@pytest.mark.parametrize("fault, style, handler", [
    *[(fault, "plain", "nested") for fault in FAULTS],
    *[(fault, "plain-deferred", "deferred") for fault in ("null", "divide", "trap", "killed")],
    *[(fault, "aborts", "nested") for fault in ("null", "divide", "trap")],
    *[(fault, "altstack-deferred", "deferred") for fault in ("null", "divide")],
    ("null", "requeues", "nested"),
    ("null", "crashes", "crashed"),
    ("null", "returns", None),
])
def test_the_original_fault_is_found(record_of, fault, style, handler):
    record = record_of(fault, style)
    assert (record["label"], record["signal"], record["tags"]) == (*FAULTS[fault], [])
    assert lab.functions(record, "handlers") == ["misbehave", "serve", "main"]
    assert record["features"]["handler"] == handler
    if fault == "null":
        assert record["fault_address"] == "0x18"


@pytest.mark.parametrize("style", ["plain", "plain-deferred"])
def test_numbers_left_on_the_stack_are_not_taken_for_a_siginfo(record_of, style):
    record = record_of("killed-over-litter", style)
    assert (record["label"], record["features"]["sender"]) == ("external-signal", "outside")


@pytest.mark.parametrize("fault", ["null", "abort"])
def test_a_crash_inside_an_unrelated_handler_keeps_its_frames(record_of, fault):
    record = record_of(fault, "unrelated")
    assert (record["label"], record["features"]["handler"]) == (FAULTS[fault][0], None)
    assert lab.functions(record, "handlers") == ["misbehave", "on_timer", "serve", "main"]


def test_the_frame_of_a_fault_that_was_survived_is_not_taken_for_the_crash(record_of):
    record = record_of("null", "recovers")
    assert record["label"] == "abort"
    assert lab.functions(record, "handlers") == ["give_up_later", "serve", "main"]
