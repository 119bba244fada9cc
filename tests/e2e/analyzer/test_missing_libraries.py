"""Cores from a container: the program is at hand, and its libc and libstdc++ are not."""

import pytest

import lab

INNERMOST = ["aborts", "measures_null", "formats_null", "throws", "makes_the_library_throw", "compare",
             "frees_by_a_tail_call", "asserts"]


def alone(binary):
    """The flags that let epicore see no binary but this one."""
    empty = binary.with_name("empty")
    empty.mkdir(exist_ok=True)
    return "--sysroot", empty, "--symbols", binary


@pytest.mark.parametrize("compiler", ["g++ -O2 -g", "g++ -O2 -fno-omit-frame-pointer -fno-plt"])
def test_a_crash_lands_in_the_same_cluster_with_its_libraries_and_without(compiler, tmp_path):
    binary = lab.build("into_libraries.cc", tmp_path / "program", compiler)
    cores = [lab.dump([binary, number], tmp_path / f"dumped.{number}") for number in range(len(INNERMOST))]
    for function, whole, bare in zip(INNERMOST, lab.analyze_all(cores), lab.analyze_all(cores, *alone(binary))):
        assert bare["signature"] == whole["signature"] and bare["symbol"] == function
        assert {module["symbols"] for module in bare["modules"] if module["name"] == "libc.so.6"} == {"missing"}
        assert "is a guess" not in str(bare["problems"])


def test_the_function_that_the_program_called_is_named_from_its_imports(crash_program, core_of, tmp_path):
    record = lab.analyze(core_of("smashed_canary"), "--sysroot", tmp_path, "--symbols", crash_program)
    caller = lab.functions(record).index("smashed_canary")
    callee, frame = record["frames"][caller - 1:caller + 1]
    assert (callee["function"], callee["module"], frame["trust"]) == ("__stack_chk_fail", "libc.so.6", "reconstructed")


def test_unwind_tables_that_the_core_holds_are_used(tmp_path):
    lab.needs_kernel_cores()
    binary = lab.build("crash.c", tmp_path / "crash", lab.NO_FRAME_POINTERS)
    launch = ["sh", "-c", 'echo 0x37 >/proc/self/coredump_filter; exec "$0" failed_assert', binary]
    core = lab.dump(launch, tmp_path / "dumped")
    whole = lab.analyze(core)
    binary.unlink()
    bare = lab.analyze(core)
    assert [(frame["offset"], frame["trust"]) for frame in bare["frames"] if frame["module"] == "crash"] == [
        (frame["offset"], "cfi") for frame in whole["frames"] if frame["module"] == "crash" and not frame["inline"]]
    assert "no binary with build id" in bare["problems"][0]


def test_a_caller_that_cannot_be_proved_is_called_a_guess(tmp_path):
    source = tmp_path / "through_pointer.c"
    source.write_text("#include <stdlib.h>\nvoid (*volatile stop[2])(void) = {abort, abort};\n"
                      "__attribute__((noinline)) int inner(int n) { stop[n](); return n; }\n"
                      "__attribute__((noinline)) int outer(int n) { return inner(n) + 1; }\n"
                      "int main(int n, char **v) { return outer(n) + 1; }\n")
    binary = lab.build(source, tmp_path / "program", "gcc -O2 -g")
    record = lab.analyze(lab.dump([binary], tmp_path / "dumped"), *alone(binary))
    assert [frame["trust"] for frame in record["frames"] if frame["function"] == "inner"] == ["scan"]
    assert "without libc.so.6" in record["problems"][-1] and "saved container image" in record["problems"][-1]
