"""Cores of known cause: the label, the original fault and the stack, whatever the compiler and the handler."""

import pytest

import lab

HANDLERS = ["none", "nested", "deferred", "altstack"]
CALLERS = ["update_document", "run_query", "main"]
# scenario: label, signal, the frames above CALLERS, other fields
ORDINARY = {
    "null_deref": ("null-deref", "SIGSEGV", ["null_deref"], {"fault_address": "0x18", "si_code": "SEGV_MAPERR"}),
    "wild_pointer": ("bad-access", "SIGSEGV", ["wild_pointer"], {"fault_address": "0x3a5c96e1d7b0"}),
    "poisoned_pointer": ("bad-access", "SIGSEGV", ["poisoned_pointer"],
                         {"tags": ["use-after-free"], "fault_address": "0xdeadbeefdeadbeef"}),
    "flipped_pointer": ("bad-access", "SIGSEGV", ["flipped_pointer"], {"tags": ["bit-flip"]}),
    "overrun": ("bad-access", "SIGSEGV", ["overrun"], {}),
    "null_call": ("call-to-null", "SIGSEGV", ["null_call"], {}),
    "heap_call": ("call-to-garbage", "SIGSEGV", ["heap_call"], {}),
    "failed_assert": ("assertion", "SIGABRT", ["failed_assert"], {}),
    "plain_abort": ("abort", "SIGABRT", ["plain_abort"], {"message": None}),
    "double_free": ("heap-corruption", "SIGABRT", ["double_free"], {}),
    "divide_by_zero": ("divide-error", "SIGFPE", ["divide_by_zero"], {}),
    "trap": ("illegal-instruction", "SIGILL", ["trap"], {"instruction": "ud2"}),
    "shrunk_file": ("bus-error", "SIGBUS", ["shrunk_file"], {}),
    "killed": ("external-signal", "SIGSEGV", ["killed"], {"fault_address": None}),
}
BROKEN = {
    "null_return_slot": ("return-to-null", "SIGSEGV", [], {"returned_from": "null_return_slot"}),
    "heap_in_return_slot": ("return-to-garbage", "SIGSEGV", [], {"returned_from": "heap_in_return_slot"}),
    "text_in_return_slot": ("return-to-garbage", "SIGSEGV", ["text_in_return_slot"], {}),
    "slipped_rsp": ("misaligned-stack", "SIGSEGV", [], {"returned_from": "slipped_rsp"}),
    "slipped_rsp_then_spill": ("misaligned-stack", "SIGSEGV", ["aligned_spill", "slipped_rsp_then_spill"], {}),
    "smashed_canary": ("stack-protector", "SIGABRT", ["smashed_canary"], {}),
}
BUILDS = {
    "gcc": (lab.FRAME_POINTERS, ORDINARY | BROKEN),
    "gcc-no-frame-pointers": (lab.NO_FRAME_POINTERS, ORDINARY),
    "gcc-O0-no-pie": ("gcc -O0 -g -no-pie", ORDINARY),
    "clang": ("clang -O2 -g -fno-omit-frame-pointer -fstack-protector-strong -fno-builtin", ORDINARY | BROKEN),
    "static": (lab.FRAME_POINTERS + " -static", ORDINARY | BROKEN),
}


def dump_cases(binary, scenarios):
    """Each scenario under every handler; under gdb, which is slow to start, under one each in turn."""
    cases = [(scenario, handler) for number, scenario in enumerate(scenarios)
             for handler in (HANDLERS if lab.kernel_writes_cores() else [HANDLERS[number % 4]])]
    return cases, [lab.dump([binary, *case], binary.with_name("-".join(case))) for case in cases]


@pytest.mark.parametrize("build", BUILDS)
def test_each_crash_gets_its_label_fault_and_stack_under_any_handler(build, tmp_path):
    compiler, truths = BUILDS[build]
    cases, cores = dump_cases(lab.build("crash.c", tmp_path / "crash", compiler), truths)
    signatures = {}
    for case, record in zip(cases, lab.analyze_all(cores)):
        label, signal, top, others = truths[case[0]]
        expected = {"label": label, "signal": signal, "tags": [], "problems": [], **others}
        assert {key: record[key] for key in expected} == expected, case
        own = [name for name in lab.functions(record) if name in top + CALLERS or name in truths]
        assert own == top + CALLERS, case
        assert signatures.setdefault(case[0], record["signature"]) == record["signature"], case
        assert record["signature"].replace("pause | ", "").startswith(f"{label}: {(top or [case[0]])[0]} | "), case


def test_a_core_that_gdb_wrote_reads_like_the_kernels(crash_program, core_of, tmp_path):
    for case in ("slipped_rsp", "nested"), ("null_return_slot", "deferred"), ("double_free", "none"):
        cores = [lab.gcore([crash_program, *case], tmp_path / "core", case[1] != "none"), core_of(*case)]
        written, expected = lab.analyze_all(cores)
        for key in ("label", "si_code", "frames", "returned_from", "message", "cpu_model", "problems"):
            assert written[key] == expected[key], case


def test_without_the_binary_the_label_holds_and_the_problem_names_the_build(tmp_path):
    binary = lab.build("crash.c", tmp_path / "crash")
    labels = {name: truth[0] for name, truth in (ORDINARY | BROKEN).items()} | {"recurse": "stack-overflow"}
    del labels["text_in_return_slot"], labels["slipped_rsp_then_spill"]  # only the instruction shows these
    cases, cores = dump_cases(binary, labels)
    binary.unlink()
    for case, record in zip(cases, lab.analyze_all(cores)):
        assert record["label"] == labels[case[0]], case
        assert set(lab.functions(record, "crash")) == {None} and len(lab.functions(record, "crash")) >= 2, case
        assert any(record["build_id"] in problem for problem in record["problems"]), case


def test_with_no_binary_at_all_the_fault_and_the_message_are_still_found(core_of, tmp_path):
    for handler in HANDLERS:
        record = lab.analyze(core_of("null_deref", handler), "--sysroot", tmp_path)
        assert (record["label"], record["fault_address"]) == ("null-deref", "0x18")
        record = lab.analyze(core_of("failed_assert", handler), "--sysroot", tmp_path)
        assert record["label"] == "assertion" and "zero == 42" in record["message"]


def test_a_recursion_is_folded_and_keeps_the_frames_where_it_began(core_of):
    for record in lab.analyze_all([core_of("recurse", handler) for handler in HANDLERS]):
        assert record["signature"] == "stack-overflow: recurse"
        assert lab.functions(record)[:3] == ["recurse"] * 3 and lab.functions(record)[-3:] == CALLERS
        omitted = sum(frame["omitted"] or 0 for frame in record["frames"])
        assert omitted > 30000 and omitted + len(record["frames"]) == record["features"]["stack_depth"]


def test_the_red_zone_names_the_function_that_returned(core_of):
    record = lab.analyze(core_of("null_return_slot", "nested"))
    assert [word["offset"] for word in record["red_zone"]] == list(range(-8, -129, -8))
    popped, saved, residue = record["red_zone"][:3]
    assert (popped["kind"], saved["kind"], residue["kind"]) == ("zero", "stack", "return-address")
    assert residue["points_at"].startswith("null_return_slot+0x")
    assert [frame["trust"] for frame in record["frames"][:3]] == ["reconstructed", "frame-pointer", "cfi"]


def test_the_text_has_the_verdict_evidence_stack_instruction_and_red_zone(core_of):
    text = lab.run("analyze", core_of("null_deref", "nested")).stdout
    assert text.startswith("null-deref: `pointer` was NULL in null_deref (crash.c:") and "address 0x18" in text
    for part in ("A signal handler then ended the process", "#1    update_document at",
                 "\nInstruction\n  mov ", "sp-128"):
        assert part in text
