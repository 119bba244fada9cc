"""Stacks in unusual surroundings, damaged ones, and ordinary bugs that look like hardware faults."""

import itertools
import signal

import pytest

import elfcore
import lab


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """odd(SCENARIO...) is a core of victims/odd.c, with frame pointers unless told otherwise."""
    folder = tmp_path_factory.mktemp("odd")
    binaries = {pointers: lab.build("odd.c", folder / str(pointers) / "odd", compiler)
                for pointers, compiler in ((True, lab.FRAME_POINTERS), (False, lab.NO_FRAME_POINTERS))}
    names = (folder / f"core.{number}" for number in itertools.count())
    return lambda *arguments, pointers=True: lab.dump([binaries[pointers], *arguments], next(names))


def trust_of(record, function):
    return next(frame["trust"] for frame in record["frames"] if frame["function"] == function)


def test_a_function_that_left_by_a_tail_call_is_put_back(odd):
    record = lab.analyze(odd("tail_call"))
    assert lab.functions(record) == ["fault", "passes_on", "tail_call", "main"]
    assert record["frames"][1]["trust"] == "reconstructed" and record["frames"][1]["line"]


@pytest.mark.parametrize("pointers", [True, False])
def test_a_tail_jump_to_null_names_the_function_that_jumped(odd, pointers):
    record = lab.analyze(odd("tail_jump", pointers=pointers))
    assert (record["label"], lab.functions(record)) == ("call-to-null", ["jumps", "tail_jump", "main"])


def test_a_call_to_a_noncanonical_address_gets_its_target_from_the_instruction(odd):
    record = lab.analyze(odd("poisoned_call"))
    assert (record["label"], record["fault_address"]) == ("call-to-garbage", "0xdeadbeefdeadbeef")


def test_a_signature_does_not_depend_on_which_string_routine_the_cpu_gets(odd):
    record = lab.analyze(odd("in_libc"))
    assert record["frames"][0]["module"] == "libc.so.6" and record["signature"] == "null-deref: in_libc | main"


def test_the_vdso_is_unwound_from_the_cores_own_copy(odd):
    record = lab.analyze(odd("in_vdso", pointers=False))
    assert record["frames"][0]["module"] == "[vdso]" and record["frames"][1]["trust"] == "cfi"
    assert lab.functions(record, "odd") == ["in_vdso", "main"] and not record["problems"]


def test_libunwind_goes_on_where_our_chain_ends(odd):
    record = lab.analyze(odd("rare_rule", pointers=False))
    assert lab.functions(record) == ["fault", "has_rare_rule", "rare_rule", "main"]
    assert (record["features"]["cross_check"], record["features"]["chain_end"]) == ("extends", "root")


def test_a_coroutines_stack_ends_at_its_own_root(odd):
    record = lab.analyze(odd("in_coroutine"))
    assert lab.functions(record, "odd") == ["fault", "passes_on", "tail_call"]
    assert (record["label"], record["features"]["chain_end"]) == ("null-deref", "root")


@pytest.mark.parametrize("kind, pointers, trust", [
    ("framed", True, "frame-pointer"), ("framed", False, "frame-pointer"), ("frameless", True, "scan"),
    ("frameless", False, "scan")])
def test_generated_code_is_crossed(odd, kind, pointers, trust):
    record = lab.analyze(odd("generated", kind, pointers=pointers))
    assert lab.functions(record) == ["fault", None, "generated", "main"]
    assert record["frames"][1]["module"] is None and trust_of(record, "generated") == trust


@pytest.mark.parametrize("stripped", [False, True])
@pytest.mark.parametrize("pointers", [True, False])
def test_a_library_without_unwind_tables_is_crossed_by_a_validated_scan(odd, tmp_path, stripped, pointers):
    flags = "gcc -O2 -shared -fPIC -fomit-frame-pointer -fno-asynchronous-unwind-tables" + " -s" * stripped
    library = lab.build("library.c", tmp_path / "libbare.so", flags)
    record = lab.analyze(odd("through_library", library, pointers=pointers))
    hidden = None if stripped else "library_dispatch"
    assert lab.functions(record) == ["fault", hidden, "library_enter", "call_library", "through_library", "main"]
    assert trust_of(record, "library_enter") == trust_of(record, "call_library") == "scan"


def test_a_library_that_is_loaded_twice_and_mapped_as_data_counts_twice(odd, tmp_path, db):
    library = lab.build("library.c", tmp_path / "libtwice.so.1.2", "gcc -O2 -g -shared -fPIC")
    core = odd("mapped_twice", library)
    record = lab.analyze(core)
    lab.run("ingest", core, "--db", db)
    lab.run("show", record["id"], "--specimen", tmp_path / "specimen", "--db", db)
    assert lab.analyze(tmp_path / "specimen")["modules"] == record["modules"]
    assert lab.functions(record)[:4] == ["fault", "library_dispatch", "library_enter", "call_library"]
    assert [module["version"] for module in record["modules"] if module["name"] == "libtwice.so.1.2"] == ["1.2"] * 2


def test_a_crash_in_a_librarys_constructor_has_a_whole_stack(tmp_path):
    library = lab.build("library.c", tmp_path / "libearly.so", "gcc -O2 -g -shared -fPIC -DFAULTY_CONSTRUCTOR")
    binary = lab.build("odd.c", tmp_path / "odd", libraries=f"-Wl,--no-as-needed {library}")
    record = lab.analyze(lab.dump([binary], tmp_path / "core"))
    assert (record["label"], record["features"]["chain_end"], record["problems"]) == ("call-to-null", "root", [])


def test_a_program_that_moved_itself_to_anonymous_memory_keeps_its_names(odd):
    record = lab.analyze(odd("remapped"))
    assert (record["program"], lab.functions(record)) == ("odd", ["fault", "remapped", "main"])


@pytest.mark.parametrize("pointers", [True, False])
@pytest.mark.parametrize("scenario, signature, root", [
    ("mutual_recursion", {"ping", "pong", "mutual_recursion"}, ["mutual_recursion", "main"]),
    ("uneven_recursion", {"uneven", "uneven_recursion", "main"}, ["uneven_recursion", "main"]),
    ("thread_overflow", {"ping", "pong", "mutual_recursion"}, ["mutual_recursion", "worker"]),
    ("huge_frame", {"huge_frame", "main"}, ["huge_frame", "main"]),
])
def test_any_overflow_is_named_with_the_frames_where_it_began(odd, scenario, signature, root, pointers):
    record = lab.analyze(odd(scenario, pointers=pointers))
    assert record["label"] == "stack-overflow" and set(record["signature"].split(": ")[1].split(" | ")) == signature
    assert lab.functions(record, "odd")[-2:] == root and len(record["frames"]) < 40


def test_all_threads_are_shown_with_equal_stacks_grouped(odd):
    count = 2000 if lab.kernel_writes_cores() else 20
    core = odd("many_threads", count)
    record = lab.analyze(core, "--all-threads")
    faulting, sleepers = record["threads"][:2]
    assert record["thread_count"] == count == sum(len(group["tids"]) for group in record["threads"])
    assert faulting == {"tids": [record["tid"]], "frames": record["frames"]}
    assert len(sleepers["tids"]) > count / 2 and lab.functions(sleepers, "odd") == ["sleeper", "worker"]
    assert f"\n{len(sleepers['tids'])} threads: " in lab.run("analyze", core, "--all-threads").stdout
    assert "threads" not in lab.analyze(core)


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
