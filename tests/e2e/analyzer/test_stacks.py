"""Stacks in unusual surroundings: tail calls, generated code, missing unwind tables, recursion, threads."""

import pytest

import lab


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
    lab.library("libunwind-generic")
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
    # A symbol says where a function starts, and then its code gives the frame's size.
    assert trust_of(record, "library_enter") == ("scan" if stripped else "reconstructed")
    assert trust_of(record, "call_library") == "scan"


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
    ("mutual_recursion", {"ping", "pong"}, ["mutual_recursion", "main"]),
    ("uneven_recursion", {"uneven"}, ["uneven_recursion", "main"]),
    ("thread_overflow", {"ping", "pong"}, ["mutual_recursion", "worker"]),
    ("huge_frame", {"huge_frame", "main"}, ["huge_frame", "main"]),
])
def test_any_overflow_is_its_cycle_and_keeps_the_frames_where_it_began(odd, scenario, signature, root, pointers):
    record = lab.analyze(odd(scenario, pointers=pointers))
    assert record["label"] == "stack-overflow" and set(record["signature"].split(": ")[1].split(" | ")) == signature
    assert lab.functions(record, "odd")[-2:] == root and len(record["frames"]) < 40


def test_all_threads_are_shown_with_equal_stacks_grouped(odd):
    count = 2000 if lab.kernel_writes_cores() else 20
    core = odd("many_threads", count)
    record = lab.analyze(core, "--all-threads")
    faulting, sleepers = record["threads"][:2]
    assert record["thread_count"] == count == sum(len(group["tids"]) for group in record["threads"])
    assert (faulting["tids"], faulting["frames"]) == ([record["tid"]], record["frames"])
    assert len(sleepers["tids"]) > count / 2 and lab.functions(sleepers, "odd") == ["sleeper", "worker"]
    assert f"\n  {len(sleepers['tids'])} threads (" in lab.run("analyze", core, "--all-threads").stdout
    assert "threads" not in lab.analyze(core)
