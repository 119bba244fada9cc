"""aarch64 cores, which QEMU writes for programs that it runs."""

import resource
import signal
import struct
import subprocess

import pytest

import elfcore
import lab

SYSROOT = "/usr/aarch64-linux-gnu"
CALLERS = ["update_document", "run_query", "main"]
NT_PRSTATUS, NT_ARM_PAC_MASK = 1, 0x406
BUS_ADRALN = 1


def dump(binary, *arguments):
    def limit():  # enough for the guest's core; QEMU's own is cut off, or piped away
        resource.setrlimit(resource.RLIMIT_CORE, (8 << 20, 8 << 20))

    emulator = [lab.tool("qemu-aarch64"), "-L", SYSROOT, "-s", "131072", "-cpu", "max"]
    subprocess.run([*emulator, binary, *arguments], cwd=binary.parent, capture_output=True, preexec_fn=limit,
                   timeout=60)
    return next(binary.parent.glob("qemu_*.core")).rename(binary.with_name("-".join(["dumped", *arguments])))


def build(folder, flags):
    return lab.build("crash.c", folder / "crash", f"aarch64-linux-gnu-gcc -O2 -g {flags}")


@pytest.mark.parametrize("flags", ["-static", "-static -mbranch-protection=standard", ""])
def test_label_fault_and_stack_under_any_handler(flags, tmp_path):
    binary = build(tmp_path, flags)
    labels = {"null_deref": "null-deref", "null_call": "call-to-null", "failed_assert": "assertion"}
    cases = [(scenario, handler) for scenario in labels for handler in ("none", "nested", "altstack")]
    cores = [dump(binary, *case) for case in cases]
    records = lab.analyze_all(cores, "--symbols", tmp_path, "--symbols", f"{SYSROOT}/lib")
    for case, record in zip(cases, records):
        assert (record["arch"], record["label"]) == ("aarch64", labels[case[0]]), case
        assert lab.functions(record)[-4:] == [case[0], *CALLERS], case
        assert "on_fatal_signal" not in lab.functions(record) and {"x30", "sp", "pc"} <= set(record["registers"]), case
    assert {record["fault_address"] for record in records[:3]} == {"0x18"}


def test_a_destroyed_link_register_is_a_bad_return(tmp_path):
    record = lab.analyze(dump(build(tmp_path, "-static"), "null_return_slot"), "--symbols", tmp_path)
    assert (record["label"], lab.functions(record)) == ("return-to-null", CALLERS)


def test_a_cross_check_that_cannot_be_made_says_why(tmp_path):
    record = lab.analyze(dump(build(tmp_path, "-static"), "null_deref"), "--symbols", tmp_path, "--cross-check")
    assert "no cross-check: this build's libunwind cannot read aarch64 cores" in record["problems"]


def test_without_the_binary_the_x29_chain_gives_the_same_addresses(tmp_path):
    binary = build(tmp_path, "-static -mbranch-protection=standard")
    core = dump(binary, "null_deref")
    named = lab.analyze(core, "--symbols", tmp_path)["frames"]
    binary.unlink()
    bare = lab.analyze(core)["frames"]
    for ours, known in zip(bare[:4], named):
        assert int(ours["offset"], 16) % 4096 == int(known["offset"], 16) % 4096
    assert [frame["trust"] for frame in bare[:4]] == ["context", "scan", "frame-pointer", "frame-pointer"]


def test_the_kernels_mask_note_decides_which_bits_are_a_signature(tmp_path):
    core = elfcore.Core(dump(build(tmp_path, "-static -mbranch-protection=standard"), "null_deref"))

    def stack_with(mask):
        """QEMU writes no such note, so one goes at the end of the file."""
        note = struct.pack("<III8sQQ", 6, 16, NT_ARM_PAC_MASK, b"LINUX", mask, mask)
        masked = core.with_segments(tmp_path / "masked", [[4, 0, len(core.bytes), 0, 0, len(note), 0, 4]], note)
        return lab.functions(lab.analyze(masked, "--symbols", tmp_path))

    assert stack_with(0x007F000000000000) == ["null_deref", *CALLERS]
    assert stack_with(0x007FFFFFFFFF0000)[1:4] != CALLERS


def with_fault(core, path, number, code, address):
    """QEMU checks no alignment, and leaves out the siginfo and the page with the build id. This adds those."""
    page, core = core.with_name("faults").read_bytes()[:4096], elfcore.Core(core)
    struct.pack_into("<i8xh", core.bytes, core.note(NT_PRSTATUS), number, number)
    note = struct.pack("<III8siiiiQ104x", 5, 128, elfcore.NT_SIGINFO, b"CORE", number, 0, code, 0, address)
    text = next(segment for segment in core.segments if segment[3] == 0x400000)
    text[2], text[5] = len(core.bytes), len(page)
    return core.with_segments(path, [[4, 0, len(core.bytes) + len(page), 0, 0, len(note), 0, 4]], page + note)


@pytest.fixture(scope="module")
def arm_faults(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm")
    return lab.build("aarch64_faults.c", folder / "faults", "aarch64-linux-gnu-gcc -O2 -g -static")


@pytest.mark.parametrize("scenario, slip", [("slip_down", -8), ("slip_up", 8), ("slip_in_leaf", -8)])
def test_a_slip_is_found_and_the_stack_is_repaired(arm_faults, tmp_path, scenario, slip):
    core = dump(arm_faults, scenario)
    sp = int(lab.analyze(core, "--symbols", arm_faults.parent)["registers"]["sp"], 16)
    core = with_fault(core, tmp_path / "core", signal.SIGBUS, BUS_ADRALN, sp)
    record = lab.analyze(core, "--symbols", arm_faults.parent)
    assert (record["label"], record["features"]["stack_slip"], record["tags"]) == ("misaligned-stack", slip, [])
    assert lab.functions(record)[:3] == [scenario, "run", "main"]


@pytest.mark.parametrize("scenario, number, address, reason", [
    ("load", signal.SIGSEGV, 0x18, None), ("load", signal.SIGSEGV, 0x7000, "addresses other memory"),
    ("load", signal.SIGILL, 0, "every CPU has"), ("load_pair", signal.SIGSEGV, 0x28, None),
    ("load_extended", signal.SIGSEGV, 0x7000, None), ("after_system_call", signal.SIGSEGV, 0x7000, None)])
def test_a_fault_that_the_instruction_cannot_cause_is_tagged(arm_faults, tmp_path, scenario, number, address, reason):
    core = with_fault(dump(arm_faults, scenario), tmp_path / "core", number, 1, address)
    record = lab.analyze(core, "--symbols", arm_faults.parent)
    assert record["tags"] == (["impossible-fault"] if reason else [])
    assert (reason or "") in (record["features"].get("impossible") or "")


def test_the_callers_of_an_abort_are_found_without_libc(tmp_path):
    binary = build(tmp_path, "")
    record = lab.analyze(dump(binary, "plain_abort"), "--symbols", binary)
    assert record["signature"] == "abort: plain_abort | update_document | run_query"
    assert not record["features"]["return_slot_damaged"]
