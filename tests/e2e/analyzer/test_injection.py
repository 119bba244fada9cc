"""Faults at arbitrary instructions, and agreement with gdb and libunwind."""

import re

import pytest

import lab


@pytest.fixture(scope="module")
def collect(tmp_path_factory):
    """collect(FAULT, COMMAND, COUNT) gives that many cores of a program with an injected fault."""
    lab.needs_kernel_cores()
    folder = tmp_path_factory.mktemp("injected")
    injector = lab.build("inject.c", folder / "inject")

    def cores(fault, command, count, warmup_ms=5):
        found = []
        for seed in range(50 * count):
            core = lab.try_dump([injector, fault, seed, warmup_ms, *command], folder / f"{fault}.{seed}")
            found += [core] if core else []
            if len(found) == count:
                return found
        pytest.fail(f"only {len(found)} crashes from {fault}")
    return cores


# Where a program is stopped depends on timing, so these bounds are ones that chance does not reach.
# scripts/recall measures the real shares.
@pytest.mark.parametrize("fault, name", [
    ("slip", "misaligned-stack"), ("null-slot", "return-to-null"), ("flip", "bit-flip")])
def test_most_injected_faults_are_named(collect, tmp_path, fault, name):
    records = lab.analyze_all(collect(fault, [lab.build("store.c", tmp_path / "store"), "nested"], 30))
    assert sum(name in (record["label"], *record["tags"]) for record in records) >= 20


def test_ordinary_bugs_raise_no_alarm(collect, tmp_path):
    store = lab.build("store.c", tmp_path / "store", "gcc -O2 -s")
    records = lab.analyze_all(collect("null-pointer", [store, "deferred"], 40))
    alarms = [each for each in records if each["label"] in ("misaligned-stack", "return-to-null") or each["tags"]]
    assert len(alarms) <= 2


GDB_FRAMES = """python
frame = gdb.newest_frame()
while frame:
    if frame.type() == gdb.NORMAL_FRAME:
        print("pc", frame.pc() % 4096)
    frame = frame.older()
"""


@pytest.mark.parametrize("program, arguments", [
    ("perl", ["-e", 'for (;;) { %h = map { $_ => "v$_" } 1..50; $s = join ",", sort keys %h; $s =~ s/1/x/g }']),
    ("bash", ["-c", 'while :; do a=(x y z); s="${a[*]}$((i++))"; [[ $s == *9 ]]; done']),
])
def test_both_unwinders_and_gdb_agree_on_real_programs_stopped_anywhere(collect, tmp_path, program, arguments):
    lab.library("libunwind-generic")
    cores = collect("stop", [lab.tool(program), *arguments], 12, warmup_ms=100)
    # On a loaded machine some stop before the program has started, where gdb runs off the end of the stack.
    cores = [core for core, record in zip(cores, lab.analyze_all(cores))
             if record["program"] == program and record["frames"][-1]["module"] == program]
    assert len(cores) >= 4
    script = tmp_path / "frames.gdb"
    script.write_text("".join(f"core {core}\necho next\\n\n{GDB_FRAMES}end\n" for core in cores))
    output = lab.shell("gdb", "-nx", "-batch", "-iex", "set debug-file-directory /none",
                       "-ex", "set backtrace past-main", "-x", script, lab.tool(program), env=lab.environment())
    for record, text in zip(lab.analyze_all(cores, "--cross-check"), output.split("next\n")[1:], strict=True):
        ours = [int(frame["offset"], 16) % 4096 for frame in record["frames"]
                if not frame["inline"] and frame["trust"] != "reconstructed"]
        assert ours == [int(pc) for pc in re.findall(r"^pc (\d+)", text, re.MULTILINE)]
        assert (record["features"]["cross_check"], record["features"]["stack_slip"]) == ("agrees", 0)


def test_a_disagreement_between_the_unwinders_is_reported(core_of):
    lab.library("libunwind-generic")
    record = lab.analyze(core_of("null_return_slot"), "--cross-check")
    assert record["features"]["cross_check"] in ("differs", "stops")
    assert "the unwinders disagree: where epicore has update_document" in record["problems"][0]
    assert lab.analyze(core_of("null_return_slot"))["features"]["cross_check"] is None
