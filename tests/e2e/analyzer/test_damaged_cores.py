"""Cores that are cut, rearranged, incomplete, foreign or plain wrong."""

import json
import random
import struct
import subprocess

import pytest

import elfcore
import lab

STACK = ["null_deref", "update_document", "run_query", "main"]


def test_a_core_cut_anywhere_keeps_its_id_or_is_refused_for_it(core_of, tmp_path):
    lab.needs_kernel_cores()
    whole = core_of("null_deref")
    image, expected = whole.read_bytes(), lab.analyze(whole)
    notes_end = elfcore.Core(whole).note(elfcore.NT_FILE)
    sizes = sorted({*range(20, notes_end + 600, 97), *random.Random(1).sample(range(notes_end, len(image)), 60)})
    for size in sizes:
        (tmp_path / str(size)).write_bytes(image[:size])
    done = lab.run("analyze", "--json", *(tmp_path / str(size) for size in sizes), status=1)
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(records) >= sum(size >= notes_end for size in sizes)
    assert done.stderr.count("cut off") == len(sizes) - len(records)
    for record in records:
        assert (record["id"], record["label"], record["tags"]) == (expected["id"], "null-deref", ["truncated"])
        assert lab.functions(record) in ([None], STACK[:len(lab.functions(record))])


def test_segments_may_come_in_any_order(core_of, tmp_path):
    core = elfcore.Core(core_of("null_deref", "nested"))
    random.Random(2).shuffle(core.segments)
    assert lab.functions(lab.analyze(core.save(tmp_path / "core"))) == STACK


def test_more_segments_than_the_header_can_count(core_of, tmp_path):
    extra = [[1, 4, 0, 0x10000000 + 8192 * number, 0, 0, 4096, 4096] for number in range(70000)]
    core = elfcore.Core(core_of("null_deref")).with_segments(tmp_path / "core", extra)
    assert lab.functions(lab.analyze(core)) == STACK


@pytest.mark.parametrize("note", [elfcore.NT_FILE, elfcore.NT_SIGINFO, elfcore.NT_AUXV])
def test_any_note_but_the_registers_may_be_missing(core_of, tmp_path, note):
    record = lab.analyze(elfcore.Core(core_of("null_deref")).hide_note(note).save(tmp_path / "core"))
    assert (record["label"], record["fault_address"], record["program"]) == ("null-deref", "0x18", "crash")
    assert lab.functions(record) == STACK and record["features"]["chain_end"] == "root"


def test_a_core_without_registers_is_refused(core_of, tmp_path):
    core = elfcore.Core(core_of("null_deref")).hide_note(elfcore.NT_PRSTATUS).save(tmp_path / "core")
    assert "no note holds a thread's registers" in lab.run("analyze", core, status=1).stderr


@pytest.mark.parametrize("name, edits", [
    ("x32", {4: b"\x01"}),
    ("i386", {4: b"\x01", 18: b"\x03\x00"}),
    ("riscv64", {18: b"\xf3\x00"}),
    ("big-endian s390x", {5: b"\x02", 16: b"\x00\x04\x00\x16"}),
    ("NetBSD", {"owner": b"NetBSD\0"}),
    ("FreeBSD", {"owner": b"FreeBSD\0"}),
])
def test_other_architectures_and_systems_are_refused_by_name(core_of, tmp_path, name, edits):
    core = elfcore.Core(core_of("null_deref"))
    for at, replacement in edits.items():
        if at == "owner":
            _, header, _, _ = next(core.notes())
            struct.pack_into("<I", core.bytes, header, len(replacement))
            at = header + 12
        core.bytes[at:at + len(replacement)] = replacement
    assert f"{name} cores are not supported" in lab.run("analyze", core.save(tmp_path / "core"), status=1).stderr


def test_a_note_of_the_type_that_solaris_uses_must_name_a_platform(core_of, tmp_path):
    core = elfcore.Core(core_of("null_deref"))
    _, header, _, _ = next(core.notes())
    struct.pack_into("<I", core.bytes, header + 8, 5)
    assert "is damaged" in lab.run("analyze", core.save(tmp_path / "damaged"), status=1).stderr
    core.bytes[header + 20:header + 26] = b"i86pc\0"
    assert "Solaris cores are not supported" in lab.run("analyze", core.save(tmp_path / "solaris"), status=1).stderr


def test_scrambled_cores_never_take_the_analyzer_down(core_of, tmp_path):
    draw, paths = random.Random(3), []
    for number in range(150):
        crash = draw.choice([("slipped_rsp", "nested"), ("failed_assert", "altstack")])
        image = bytearray(core_of(*crash).read_bytes())
        for _ in range(draw.randint(1, 200)):
            at = draw.choice([draw.randrange(20, 5000), len(image) - draw.randrange(1, 20000)])
            image[at] = draw.choice([0, 255, draw.randrange(256)])
        paths.append(tmp_path / str(number))
        paths[-1].write_bytes(image)
    done = lab.run("analyze", "--json", "--cross-check", *paths, status=None)
    refusals = done.stderr.splitlines()
    assert len(done.stdout.splitlines()) + len(refusals) == len(paths) and len(refusals) < len(paths)
    assert all(any(cause in line for cause in ("is damaged", "cut off", "the limit")) for line in refusals), done.stderr


def test_text_from_a_core_cannot_drive_the_terminal(crash_program, tmp_path):
    hostile = tmp_path / "a\x1b[2J\nb"
    hostile.write_bytes(crash_program.read_bytes())
    hostile.chmod(0o755)
    text = lab.run("analyze", lab.dump([hostile, "failed_assert"], tmp_path / "core")).stdout
    assert "\x1b" not in text and "a\\x1b[2J\\" in text and "\nb" not in text


def test_a_core_of_a_live_process_is_a_snapshot(tmp_path):
    steps = ["catch syscall clock_nanosleep", "run", "python import os; os.kill(gdb.selected_inferior().pid, 19)",
             "continue", f"gcore {tmp_path}/core", "kill"]
    lab.shell("gdb", "-nx", "-batch", "-iex", "set auto-solib-add off", *(f"-ex={step}" for step in steps),
              "--args", "sleep", "60", env=lab.environment())
    record = lab.analyze(tmp_path / "core")
    assert (record["label"], record["signal"], record["features"]["chain_end"]) == ("snapshot", None, "root")


def test_abort_in_process_one_of_a_container_is_still_an_assertion(crash_program, tmp_path):
    lab.needs_kernel_cores()
    namespace = ["unshare", "--user", "--map-root-user", "--pid", "--fork"]
    if subprocess.run([*namespace, "true"], capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    # unshare re-raises its child's signal, and its own core would replace the one we want.
    launch = ["prlimit", "--core=0:", *namespace, "prlimit", "--core=unlimited:", crash_program, "failed_assert"]
    core = lab.dump(launch, tmp_path / "core")
    for options in ([], ["--sysroot", tmp_path]):
        record = lab.analyze(core, *options)
        assert (record["label"], record["signal"], record["tags"]) == ("assertion", "SIGSEGV", [])
