"""Meaningful labels and signatures for C++, glog, sanitizers, Rust and Go."""

import pytest

import lab


def first_function(record):
    return record["signature"].split(": ", 1)[1].split(" | ")[0]


def records_of(binary, scenarios, **options):
    cores = [lab.dump([binary, scenario], binary.with_name(f"dumped-{scenario}"), **options) for scenario in scenarios]
    return dict(zip(scenarios, lab.analyze_all(cores)))


@pytest.mark.parametrize("compiler", ["g++ -O2 -g", "g++ -O2 -g -static -u __cxa_pure_virtual", "clang++ -O2 -g"])
def test_cxx(compiler, tmp_path):
    conflicts = ["uncaught", "noexcept", "rethrow", "thread"]
    scenarios = [*conflicts, "number", "abort_in_catch", "pure_virtual", "template", "anonymous"]
    records = records_of(lab.build("objects.cc", tmp_path / "objects", compiler), scenarios)
    for name in conflicts:
        assert [records[name][key] for key in ("label", "exception", "message")] == [
            "uncaught-exception", "store::Conflict", "two writers"], name
    assert first_function(records["uncaught"]) == first_function(records["thread"]) == "store::commit"
    assert (records["number"]["exception"], records["number"]["message"]) == ("int", None)
    assert records["abort_in_catch"]["label"] == "abort"
    pure = records["pure_virtual"]
    assert (pure["label"], pure["tags"], first_function(pure)) == ("abort", ["pure-virtual-call"], "store::Base::close")
    assert records["template"]["signature"] == "null-deref: store::Index::peek | store::Index::find | main"
    assert lab.functions(records["template"])[1].startswith("store::Index<std::")
    assert lab.functions(records["anonymous"])[:2] == [
        "(anonymous namespace)::Hidden::touch", "(anonymous namespace)::Hidden::run"]


def test_two_glog_checks_are_two_clusters_each_with_its_text(tmp_path):
    records = records_of(lab.build("checks.cc", tmp_path / "checks", "g++ -O2 -g", "-lglog"), ["quota", "order"])
    assert records["quota"]["signature"] == "assertion: charge_quota | main [used <= 10]"
    assert records["order"]["signature"] == "assertion: append_entry | main [used == 0]"
    assert records["quota"]["message"] == "Check failed: used <= 10 (11 vs. 10) quota exceeded"
    assert records["order"]["message"] == "Check failed: used == 0 entries out of order"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_sanitizers_abort_is_labelled_as_such(compiler, tmp_path):
    lab.needs_kernel_cores()
    binary = lab.build("overflow.c", tmp_path / "overflow", f"{compiler} -O1 -g -fsanitize=address")
    env = lab.environment({"ASAN_OPTIONS": "abort_on_error=1:disable_coredump=0:symbolize=0"})
    record = lab.analyze(lab.dump([binary], tmp_path / "dumped", env=env))
    assert record["signature"] == "sanitizer: read_row | main"
    assert record["message"].startswith("AddressSanitizer: heap-buffer-overflow")


@pytest.mark.parametrize("flags", [["-g"], ["-g", "-Csymbol-mangling-version=v0"], []])
def test_rust(flags, tmp_path):
    lab.shell("rustc", "-O", "-Cpanic=abort", *flags, lab.VICTIMS / "panics.rs", "-o", tmp_path / "panics")
    records = records_of(tmp_path / "panics", ["unwrap", "index", "null"])
    for name, function in ("unwrap", "panics::ledger::balance"), ("index", "panics::ledger::entry"):
        assert (records[name]["label"], first_function(records[name])) == ("panic", function)
        assert "panics::main" in lab.functions(records[name])
    assert records["null"]["label"] == "null-deref" and "panics::ledger::peek" in records["null"]["signature"]


@pytest.fixture(scope="module")
def go_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("go")


@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"]])
def test_go(flags, tmp_path, go_cache):
    lab.needs_kernel_cores()
    env = lab.environment({"GOCACHE": go_cache, "GOTRACEBACK": "crash", "GOFLAGS": "", "GOPROXY": "off",
                           "CGO_ENABLED": 0})
    lab.shell("go", "build", *flags, "-o", tmp_path / "panics", lab.VICTIMS / "panics.go", env=env, cwd=tmp_path)
    records = records_of(tmp_path / "panics", ["nil", "index", "explicit"], env=env)
    for name in ("nil", "index"):
        assert records[name]["signature"] == "panic: main.(*ledger).entry | main.settle | main.main"
    assert records["explicit"]["signature"] == "panic: main.settle | main.main"
    settle = next(frame for frame in records["explicit"]["frames"] if frame["function"] == "main.settle")
    assert "panic(" in (lab.VICTIMS / "panics.go").read_text().splitlines()[settle["line"] - 1]
    assert {record["features"]["chain_end"] for record in records.values()} == {"root"}
