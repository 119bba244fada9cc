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
        assert "cannot be proved" not in str(bare["problems"])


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


def test_a_call_through_a_pointer_is_proved_by_its_caller_or_else_called_a_guess(tmp_path):
    source = tmp_path / "through_pointer.c"
    source.write_text("#include <stdlib.h>\nvoid (*volatile stop[2])(void) = {abort, abort};\n"
                      "__attribute__((noinline)) int inner(int n) { stop[n & 1](); return n; }\n"
                      "int (*volatile step[2])(int) = {inner, inner};\n"
                      "__attribute__((noinline)) int outer(int n) { "
                      "return n + (n > 1 ? step[n & 1](n) : inner(n)); }\n"
                      "int main(int n, char **v) { return outer(n) + 1; }\n")
    binary = lab.build(source, tmp_path / "program", "gcc -O1 -g")
    proved, guessed = lab.analyze_all([lab.dump([binary], tmp_path / "1"), lab.dump([binary, 2], tmp_path / "2")],
                                      *alone(binary))
    assert proved["signature"] == "abort: inner | outer | main" and "cannot be proved" not in str(proved["problems"])
    assert [frame["trust"] for frame in guessed["frames"] if frame["function"] == "inner"] == ["scan"]
    assert "without libc.so.6" in guessed["problems"][-1] and "saved container image" in guessed["problems"][-1]
