"""Rust's panics and failed allocations, under both panic strategies."""

import functools
import re

import pytest

import lab

SOURCE = lab.VICTIMS / "runtimes" / "service.rs"
MESSAGES = {"read_port": "called `Option::unwrap()` on a `None` value", "give_up": "over quota by 42",
            "pick_shard": "index out of bounds: the len is 2 but the index is 5"}
ABORTING, UNWINDING, STRIPPED = "-O -Cpanic=abort", "-g", "-O -Cpanic=abort -Cstrip=symbols"


@pytest.fixture(scope="module")
def crash(tmp_path_factory):
    @functools.cache
    def built(flags):
        binary = tmp_path_factory.mktemp("rust") / "service"
        lab.shell("rustc", "-Awarnings", *flags.split(), SOURCE, "-o", binary)
        return binary

    def dumped(flags, *arguments):
        env = lab.environment({"RUST_BACKTRACE": 0})
        return lab.try_dump([built(flags), *arguments], built(flags).with_name("-".join(arguments)), env=env)
    return dumped


@pytest.mark.parametrize("flags, more", [(ABORTING, []), (UNWINDING, ["hook"]), (STRIPPED, [])])
def test_a_panic_has_its_text_and_its_place(crash, flags, more):
    records = lab.analyze_all([crash(flags, name, *more) for name in MESSAGES])
    for (name, text), record in zip(MESSAGES.items(), records):
        line, message = re.fullmatch(rf"{re.escape(str(SOURCE))}:(\d+):\d+: (.*)", record["message"]).groups()
        assert (record["label"], message) == ("panic", text)
        assert f"fn {name}(" in SOURCE.read_text().splitlines()[int(line) - 1]
        assert flags == STRIPPED or record["symbol"] == f"service::{name}"
    assert len({record["signature"] for record in records}) == len(MESSAGES)


def test_a_failed_allocation_is_tagged_and_named_after_its_caller(crash):
    record = lab.analyze(crash(ABORTING, "grow_cache"))
    assert (record["symbol"], record["tags"]) == ("service::grow_cache", ["out-of-memory"])


def test_a_panic_that_was_caught_or_has_no_text_gives_no_message(crash):
    caught, number = lab.analyze_all([crash(UNWINDING, "abort_later"), crash(ABORTING, "give_code")])
    assert (caught["label"], caught["message"]) == ("abort", None)
    assert (number["label"], number["message"], number["symbol"]) == ("panic", None, "service::give_code")


def test_a_second_panic_does_not_hide_the_one_before(crash):
    message = lab.analyze(crash(UNWINDING, "panic_twice"))["message"]
    assert message == "over quota by 42 (then: panic in a destructor during cleanup)" or \
        message.endswith(": the journal is still open")  # before Rust 1.72, which has no third panic
    # Older releases let a panic unwind through a function of C's.
    if core := crash(UNWINDING, "cross_c"):
        assert lab.analyze(core)["message"] == "over quota by 42 (then: panic in a function that cannot unwind)"


@pytest.mark.parametrize("arguments", [(ABORTING, "give_up"), (UNWINDING, "panic_twice")], ids=lambda words: words[1])
def test_every_source_gives_the_same_record(crash, check_every_source, arguments):
    check_every_source(crash(*arguments))
