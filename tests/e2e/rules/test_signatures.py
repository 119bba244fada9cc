"""One bug is one cluster, and two bugs are two."""

import pytest

import lab
from records import crash, exported, frame, id_of, load, rules

BUILDS = {"gcc": "g++ -O2", "unoptimised": "g++ -O0 -DNEXT_RELEASE", "clang": "clang++ -O2 -DNEXT_RELEASE"}
SIGNATURES = {
    "append": "null-deref: @::append | @::run | main",
    "timeout": "uncaught-exception: @::timeout | @::run | main",
    "charge": "abort: @::charge | @::run | main",
    "serve": "abort: @::serve | @::run | main",
    "evict": "null-deref: @::evict | run_task | @::run",
    "overfull": "assertion: @::check | @::run | main [used <= size]",
    "odd": "assertion: @::check | @::run | main [size % 8 == 0]",
    "print": "stack-overflow: @::print",
}
OWNERS = {"Catalog": "Catalog", "Basket": "(anonymous namespace)::Basket"}
ABORTED = {"signal": "SIGABRT", "features": {"aborted": True}}


@pytest.mark.parametrize("build", BUILDS)
def test_every_build_gives_each_bug_the_same_signature(tmp_path, build):
    program = lab.build("shop.cc", tmp_path / "shop", f"{BUILDS[build]} -std=c++17 -g")
    bugs = [("Basket", method) for method in SIGNATURES] + [("Catalog", "evict"), ("Catalog", "charge")]
    cores = [lab.dump([program, *bug], tmp_path / "-".join(bug)) for bug in bugs]
    assert [record["signature"] for record in lab.analyze_all(cores)] == [
        SIGNATURES[method].replace("@", OWNERS[owner]) for owner, method in bugs]


def signature(db, *stack, files=None, **fields):
    options = ["--rules", rules(db.parent / "rules", files)] if files else []
    load(db, [crash(0, *stack, **fields)], *options)
    return exported(db)[0]["signature"]


def dying(function):
    return frame(function, noreturn=True)


@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2", "clang -O2", "gcc -O2 -static"])
def test_a_main_that_ends_in_a_jump_is_in_the_signature_and_a_constructor_is_not_under_main(tmp_path, compiler):
    program = lab.build("jumps.c", tmp_path / "jumps", f"{compiler} -g")
    cores = [lab.dump([program, *words], tmp_path / str(len(words))) for words in ([], ["early"])]
    assert [record["signature"] for record in lab.analyze_all(cores)] == [
        "null-deref: serve | main", "null-deref: prepare"]


def test_the_users_code_names_a_crash_and_a_librarys_only_where_there_is_none(db):
    inflate = [frame(None, "libz.so.1"), frame("inflate", "libz.so.1"), frame("uncompress", "libz.so.1")]
    cases = {
        "load | main": ["std::__1::vector<int>::at", "absl::lts_20240116::Cord::size", "folly::f", "load", "main"],
        "feed | main": [frame("parse", file="third_party/a.h"), frame("get", file="/usr/include/x.h"), "feed", "main"],
        "scan": [frame("printf_core", "libc.so.6"), "__vfprintf_internal", "snprintf", "scan"],
        "__wt_split | main": [frame("__wt_split", file="split.c"), "main"],
        "inflate | a | b | c": [*inflate, "a", "b", "c", "d"],
        "callback | a": ["callback", *inflate, "a"],
        "fmt::format | spdlog::worker": ["std::string::size", "fmt::v9::format", "spdlog::worker", "start_thread"],
        "std::thread::join": ["std::__1::thread::join"],
        "run | main": [dying("std::x"), dying("stop"), dying("die"), "run", dying("main")],
        "main": [dying("die"), dying("main"), "_start"],
    }
    load(db, [crash(name, *stack) for name, stack in cases.items()])
    records = exported(db)
    assert [record["signature"] for record in records] == [f"null-deref: {site}" for site in cases]
    assert records[4]["symbol"] == "a"


def test_a_short_recursion_at_either_end_is_no_part_of_an_overflows_cycle(db):
    stack = ["format"] * 4 + ["b", "a", "b", "a", "b", frame("a", omitted=9000), "b", "a"] + ["walk"] * 3 + ["main"]
    assert signature(db, *stack, features={"stack_exhausted": True, "chain_end": "root"}) == "stack-overflow: a | b"


@pytest.mark.parametrize("lines, site", [
    ("", "a | b | c"),
    ("signature-functions: 1", "a"),
    ("Signature_Functions : 5\r\n", "a | b | c | d"),
    ("library-function: a\nlibrary-path: */ours/*", "c | d"),
    ("own-function: folly::*", "folly::f | a | b"),
    ("own-path: */vendor/acme/*", "acme | a | b"),
    ("own-function: die", "die | a | b"),
])
def test_the_lists_and_the_length_are_the_users_to_change(db, lines, site):
    stack = [dying("die"), "folly::f", frame("acme", file="/src/vendor/acme/a.c"), "a", frame("b", file="ours/b.c"),
             "c", "d"]
    assert signature(db, *stack, files={"ours.list": lines}) == f"null-deref: {site}"


@pytest.mark.parametrize("line, cause", [("library-name: x", "unknown key"), ("signature-functions: 0", "1 to 16")])
def test_a_wrong_line_of_a_list_is_refused_by_its_number(db, line, cause):
    folder = rules(db.parent / "rules", {"ours.list": f"# ours\n{line}\n"})
    message = lab.run("import", "crashes", "/dev/null", "--rules", folder, "--db", db, status=1).stderr
    assert "ours.list:2: " in message and cause in message


def test_the_stack_says_which_frames_made_the_signature_and_why_not_the_others(db):
    long_name = f"table<{'std::pair<int, long>, ' * 20}int>::find"
    stack = ["raise", "abort", "log::a", "log::b", dying("die"), "std::x", frame(long_name, omitted=70), "main"]
    signature(db, *stack, files={"ours.list": "log::*"}, **ABORTED)

    def shown(*flags):
        text = lab.run("show", id_of(0), *flags, "--db", db).stdout.split("made the signature)\n")[1].split("\n\n")[0]
        return text.replace("  [server+0x1000, cfi]", "").splitlines()

    assert shown() == ["  #0    (4 library frames, from raise to log::b)", "  #4    die  (never returns)",
                       "  #5    std::x  (runtime)", "* #6    table::find", "        ... 70 more frames ...",
                       "* #77   main"]
    assert shown("--all-frames")[2] == "  #2    log::a  (skip list)"


def test_a_page_shows_an_assertions_condition_whole_and_before_the_callers(db, tmp_path):
    signature(db, "check", "main", message="Check failed: (a | b) == c", **ABORTED)
    lab.run("report", "--out", tmp_path / "report", "--db", db)
    assert '<b>check</b> <code class="cut">[(a | b) == c]</code> <span class="caller">' in (
        tmp_path / "report" / "index.html").read_text()
