"""Programs that a sanitizer has aborted."""

import pytest

import lab

OPTIONS = "halt_on_error=1:abort_on_error=1:disable_coredump=0:symbolize=0"


def crashed(folder, compiler, sanitizer, scenario):
    lab.needs_kernel_cores()
    binary = lab.build("sanitized.c", folder / "sanitized",
                       f"{compiler} -O1 -g -fsanitize={sanitizer} -fno-sanitize-recover=all")
    env = lab.environment({f"{name}SAN_OPTIONS": OPTIONS for name in ("A", "UB", "T", "M", "L")})
    # Older runtimes cannot place their shadow memory under a kernel that randomizes more bits.
    return lab.dump([lab.tool("setarch"), "-R", binary, scenario], folder / "dumped", env=env)


@pytest.mark.parametrize("compiler, sanitizer, function, words", [
    ("gcc", "undefined", "add_fee", "UndefinedBehaviorSanitizer: add overflow"),
    ("clang", "undefined", "add_fee", "UndefinedBehaviorSanitizer: signed integer overflow: 2 + 2147483647"),
    ("clang", "thread", "count_visit", "ThreadSanitizer: data race"),
    ("clang", "memory", "use_unset", "MemorySanitizer: use-of-uninitialized-value"),
    ("clang", "address", "print_freed", "AddressSanitizer: heap-use-after-free"),
])
def test_a_report_gives_the_users_function_and_its_summary(compiler, sanitizer, function, words, tmp_path):
    record = lab.analyze(crashed(tmp_path, compiler, sanitizer, function))
    assert (record["label"], record["symbol"]) == ("sanitizer", function) and record["message"].startswith(words)


@pytest.mark.parametrize("compiler, function", [("gcc", "leak_name"), ("clang", "leak_session")])
def test_a_leak_is_named_after_its_allocation_also_in_the_specimen(compiler, function, tmp_path, db):
    core = crashed(tmp_path, compiler, "address", function)
    lab.run("ingest", core, "--db", db)
    (stored,) = lab.rows("export", "--db", db)
    lab.run("show", stored["id"], "--specimen", tmp_path / "specimen", "--db", db)
    for record in stored, lab.analyze(tmp_path / "specimen"):
        assert (record["label"], record["symbol"]) == ("sanitizer", function)
        assert record["message"].endswith("leaked in 10 allocation(s).") and record["features"]["allocation_stack"]


def test_leaks_without_a_report_are_one_cluster_for_each_program(tmp_path):
    record = lab.analyze(crashed(tmp_path, "clang", "leak", "leak_session"))
    assert record["signature"] == "sanitizer: somewhere in sanitized" and "LeakSanitizer" in record["message"]
