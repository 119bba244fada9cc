"""Finding the right binary and debug info, however they were linked, packed, launched or moved."""

import os
import re
import shutil
import struct

import pytest

import lab
from packing import put

SOURCE = (lab.VICTIMS / "odd.c").read_text().splitlines()
INLINED = [(name, 1 + next(number for number, line in enumerate(SOURCE) if mark in line), inline)
           for name, mark, inline in (("innermost", "the inlined fault", True), ("inner", "the inner call", True),
                                      ("inlined", "the outer call", False))]
STACK = ["null_deref", "update_document", "run_query", "main"]


def crashed(folder, compiler=lab.FRAME_POINTERS):
    binary = lab.build("odd.c", folder / "odd", compiler)
    return binary, lab.dump([binary, "inlined"], folder / "dumped")


def assert_full_detail(record):
    assert [(frame["function"], frame["line"], frame["inline"]) for frame in record["frames"][:3]] == INLINED
    assert record["frames"][0]["file"].endswith("odd.c") and lab.functions(record)[3:] == ["main"]


def split_debug(binary, debug):
    debug.parent.mkdir(parents=True, exist_ok=True)
    lab.shell("objcopy", "--only-keep-debug", binary, debug)
    lab.shell("strip", binary)
    return debug


@pytest.mark.parametrize("compiler", [
    "gcc -O2 -g -fuse-ld=gold", "gcc -O2 -g -fuse-ld=lld", "gcc -O2 -g -Wl,-z,noseparate-code", "gcc -O2 -g -no-pie",
    "gcc -O2 -gdwarf-4", "gcc -O2 -g -gz", "gcc -O2 -g -gz=zlib-gnu", "gcc -O2 -g -flto", "gcc -O2 -g -gsplit-dwarf",
    "gcc -O2 -g -fno-asynchronous-unwind-tables", "gcc -O2 -g -ffunction-sections -Wl,--gc-sections",
    "clang -O2 -gdwarf-4 -Wl,--build-id", "clang -O2 -gdwarf-5 -Wl,--build-id -fuse-ld=lld",
])
def test_inlined_calls_and_lines_from_any_toolchain(compiler, tmp_path):
    record = lab.analyze(crashed(tmp_path, compiler)[1])
    assert_full_detail(record)
    assert not record["problems"]


@pytest.mark.parametrize("compiler", ["gcc -O2 -g -static", "gcc -O2 -g -static-pie", "musl-gcc -O2 -g",
                                      "musl-gcc -O2 -g -static"])
def test_static_glibc_and_musl(compiler, tmp_path):
    binary = lab.build("crash.c", tmp_path / "crash", compiler)
    cases = [("null_deref", "none"), ("null_deref", "nested"), ("null_deref", "deferred"), ("plain_abort", "altstack")]
    cores = [lab.dump([binary, *case], tmp_path / "-".join(case)) for case in cases]
    for (scenario, _), record in zip(cases, lab.analyze_all(cores)):
        assert record["label"] == {"null_deref": "null-deref", "plain_abort": "abort"}[scenario]
        assert lab.functions(record)[-4:] == [scenario, *STACK[1:]]


@pytest.mark.parametrize("flags", ["", "-gz", "-gdwarf64"])
def test_a_unit_that_debug_aranges_leaves_out_is_found_behind_a_large_one(flags, tmp_path):
    members = " ".join(f"long member_{number};" for number in range(5000))
    source = f"struct large {{ {members} }} large; long first(void) {{ return large.member_0; }}"
    (tmp_path / "large.c").write_text(source)
    compiler = f"{lab.FRAME_POINTERS} {flags}".split()
    lab.shell(*compiler, "-w", "-c", lab.VICTIMS / "odd.c", "-o", tmp_path / "odd.o")
    lab.shell("objcopy", "--remove-section=.debug_aranges", tmp_path / "odd.o")
    lab.shell(*compiler, "-pthread", tmp_path / "large.c", tmp_path / "odd.o", "-o", tmp_path / "odd")
    assert_full_detail(lab.analyze(lab.dump([tmp_path / "odd", "inlined"], tmp_path / "dumped")))


def test_symbols_are_found_by_build_id_at_any_depth_and_under_any_name(tmp_path):
    binary, core = crashed(tmp_path)
    split_debug(binary, tmp_path / "symbols" / "a" / "b" / "anything.dbg")
    binary.rename(tmp_path / "symbols" / "a" / "server")
    (tmp_path / "symbols" / "loop").symlink_to(tmp_path / "symbols")
    os.mkfifo(tmp_path / "symbols" / "pipe")
    assert_full_detail(lab.analyze(core, "--symbols", tmp_path / "symbols"))


def test_a_debug_file_alone_gives_names_and_says_that_the_binary_is_missing(tmp_path):
    binary = lab.build("crash.c", tmp_path / "crash")
    core = lab.dump([binary, "null_deref"], tmp_path / "dumped")
    split_debug(binary, tmp_path / "symbols" / "crash.debug")
    binary.unlink()
    record = lab.analyze(core, "--symbols", tmp_path / "symbols")
    assert lab.functions(record) == STACK and "only a debug file for crash" in record["problems"][0]


@pytest.mark.parametrize("flags, place", [("", "."), ("", ".debug"), ("-Wl,--build-id=none", ".")])
def test_a_debug_link_is_followed_and_checked(flags, place, tmp_path):
    binary = lab.build("odd.c", tmp_path / "odd", f"gcc -O2 -g {flags}")
    debug = split_debug(binary, tmp_path / place / "odd.debug")
    lab.shell("objcopy", f"--add-gnu-debuglink={debug}", binary)
    core = lab.dump([binary, "inlined"], tmp_path / "dumped")
    assert_full_detail(lab.analyze(core))
    split_debug(lab.build("odd.c", tmp_path / "other", f"gcc -O1 -g {flags}"), debug)
    assert lab.analyze(core)["frames"][0]["function"] is None


@pytest.mark.parametrize("method", ["zlib", "zstd"])
def test_compressed_debug_info_is_read_or_reported_damaged(method, tmp_path):
    binary, core = crashed(tmp_path)
    if method not in lab.shell("objcopy", "--help"):
        pytest.skip(f"this objcopy cannot compress with {method}")
    lab.shell("objcopy", f"--compress-debug-sections={method}", binary)
    assert_full_detail(lab.analyze(core))
    offset = re.search(r"\.debug_info +PROGBITS +\w+ (\w+) .* C ", lab.shell("readelf", "-SW", binary))[1]
    with binary.open("r+b") as file:
        file.seek(int(offset, 16) + 24)
        file.write(bytes(16))
    record = lab.analyze(core)
    assert lab.functions(record) == ["inlined", "main"] and "it is damaged" in record["problems"][0]


def test_minidebuginfo_gives_names(tmp_path):
    binary, core = crashed(tmp_path)
    mini = split_debug(binary, tmp_path / "mini")
    lab.shell("objcopy", "--strip-debug", mini)
    lab.shell("xz", mini)
    lab.shell("objcopy", "--add-section", f".gnu_debugdata={mini}.xz", binary)
    assert lab.functions(lab.analyze(core)) == ["inlined", "main"]


@pytest.mark.parametrize("form", [[], ["--dwarf-5"]])
def test_dwz_shared_debug_info_is_used_or_reported_missing(form, tmp_path):
    binary, core = crashed(tmp_path)
    shared = tmp_path / "shared.debug"
    lab.shell("dwz", *form, "-m", shared, binary, lab.build("odd.c", tmp_path / "twin", "gcc -O1 -g"))
    assert_full_detail(lab.analyze(core))
    shared.unlink()
    os.mkfifo(shared)
    record = lab.analyze(core)
    assert lab.functions(record) == ["inlined", "main"] and "dwz" in record["problems"][0]


def test_a_dwz_file_that_is_found_after_its_build_was_cached_is_used(tmp_path):
    binary, core = crashed(tmp_path / "first")
    lab.shell("dwz", "-m", tmp_path / "shared", binary, lab.build("odd.c", tmp_path / "twin", "gcc -O1 -g"))
    # A folder's binaries are offered to the analyzer once one of its cores lacks names.
    stripped = lab.build("crash.c", tmp_path / "stripped", "gcc -O2 -s")
    lab.dump([stripped, "null_deref"], tmp_path / "second" / "core")
    (tmp_path / "shared").rename(tmp_path / "second" / "shared")
    before, _, after = lab.rows("analyze", core, tmp_path / "second", shutil.copy(core, tmp_path), "--jobs", 1)
    assert "dwz" in before["problems"][0]
    assert_full_detail(after)


def test_a_dwz_file_is_fetched_after_the_debug_file_that_names_it(mock, tmp_path):
    binary, core = crashed(tmp_path)
    shared = tmp_path / "shared"
    lab.shell("dwz", "-m", shared, binary, lab.build("odd.c", tmp_path / "twin", "gcc -O1 -g"))
    for file in split_debug(binary, tmp_path / "odd.debug"), shared:
        build_id = re.search(r"Build ID: (\w+)", lab.shell("readelf", "-n", "--debug-dump=no-follow-links", file))[1]
        mock.objects[build_id] = file.read_bytes()
        file.unlink()
    assert_full_detail(lab.analyze(core, "--symbols", f"{mock.url}/{{build_id}}", "--symbol-cache", tmp_path / "cache"))


def test_an_uploaded_binary_cannot_have_a_dwo_file_opened(tmp_path, db):
    binary, core = crashed(tmp_path, "gcc -O2 -g -gsplit-dwarf")
    uploaded = binary.read_bytes()
    binary.unlink()
    lab.run("ingest", core, "--db", db)
    (crash,) = lab.rows("export", "--db", db)
    put(db.with_name(f"{db.name}.symbols") / crash["build_id"] / "executable", uploaded)
    lab.run("reanalyze", "--db", db)
    assert lab.functions(lab.rows("export", "--db", db)[0]) == ["inlined", "main"]


@pytest.mark.parametrize("compiler, packer", [
    ("gcc -gdwarf-4", "dwp"), ("clang -gdwarf-4 -Wl,--build-id", "llvm-dwp"),
    ("clang -gdwarf-5 -Wl,--build-id", "llvm-dwp")])
def test_a_dwp_package_is_found_beside_its_binary_or_by_its_units(compiler, packer, tmp_path):
    for source in "library.c", "odd.c":
        lab.shell(*compiler.split(), "-w", "-O2", "-gsplit-dwarf", "-c", lab.VICTIMS / source, cwd=tmp_path)
    lab.shell(*compiler.split(), "odd.o", "-o", "odd", cwd=tmp_path)
    lab.shell(packer, "-o", "odd.dwp", "library.dwo", "odd.dwo", cwd=tmp_path)
    (tmp_path / "odd.dwo").unlink()
    core = lab.dump([tmp_path / "odd", "inlined"], tmp_path / "dumped")
    # With a cache of its own, so that the runs below cannot remember its answers.
    assert_full_detail(lab.rows("analyze", core, env={"XDG_CACHE_HOME": tmp_path / "cache"})[0])

    put(tmp_path / "symbols" / "any name", (tmp_path / "odd.dwp").read_bytes())
    lab.shell(packer, "-o", "odd.dwp", "library.dwo", cwd=tmp_path)
    assert "split DWARF" in lab.analyze(core)["problems"][0]
    assert_full_detail(lab.analyze(core, "--symbols", tmp_path / "symbols"))


def test_dwo_files_are_found_among_the_symbols_after_the_build_folder_is_gone(tmp_path):
    _, core = crashed(tmp_path, "gcc -O2 -g -gsplit-dwarf")
    (split,) = tmp_path.glob("*.dwo")
    put(tmp_path / "symbols" / "objects" / split.name, split.read_bytes())
    lab.build("odd.c", tmp_path / "symbols" / "odd", "gcc -O1 -g -gsplit-dwarf")
    split.unlink()
    assert_full_detail(lab.analyze(core, "--symbols", tmp_path / "symbols"))


def test_missing_split_dwarf_is_reported_and_lines_remain(tmp_path):
    _, core = crashed(tmp_path, "gcc -O2 -g -gsplit-dwarf")
    (split,) = tmp_path.glob("*.dwo")
    split.unlink()
    os.mkfifo(split)
    record = lab.analyze(core)
    assert (lab.functions(record), record["frames"][0]["line"]) == (["inlined", "main"], INLINED[0][1])
    assert "split DWARF" in record["problems"][0]


@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none"])
def test_names_never_come_from_another_build(flags, tmp_path):
    binary, core = crashed(tmp_path, f"gcc -O2 -g {flags}")
    lab.build("odd.c", binary, f"gcc -O1 -g {flags}")
    record = lab.analyze(core, "--symbols", tmp_path)
    assert set(lab.functions(record, "odd")) == {None} and "no binary" in record["problems"][-1]


def test_a_binary_without_a_build_id_is_matched_by_name_and_the_record_says_so(tmp_path):
    binary, core = crashed(tmp_path, "gcc -O2 -g -Wl,--build-id=none")
    (tmp_path / "symbols").mkdir()
    binary.rename(tmp_path / "symbols" / "odd")
    record = lab.analyze(core, "--symbols", tmp_path / "symbols")
    assert_full_detail(record)
    assert record["build_id"] is None and "matched by name" in record["problems"][0]


def test_a_core_without_header_pages_is_matched_by_layout(tmp_path):
    binary = lab.build("crash.c", tmp_path / "crash")
    launch = ["sh", "-c", 'echo 0x03 >/proc/self/coredump_filter; exec "$0" null_deref', binary]
    core = lab.dump(launch, tmp_path / "dumped")
    assert lab.functions(lab.analyze(core)) == STACK
    lab.build("crash.c", binary, "gcc -O1 -g")
    assert set(lab.functions(lab.analyze(core), "crash")) == {None}


@pytest.mark.parametrize("compiler", ["gcc -fno-ipa-icf -fuse-ld=gold", "clang -fuse-ld=lld -Wl,--build-id"])
def test_folded_code_is_named_after_the_twin_that_was_called(compiler, tmp_path):
    binary = lab.build("twins.c", tmp_path / "twins", f"{compiler} -O2 -g -ffunction-sections -Wl,--icf=all")
    invoice, session, pointer = lab.analyze_all(
        [lab.dump([binary, name], tmp_path / name) for name in ("invoice", "session", "pointer")])
    assert invoice["frames"][0]["offset"] == session["frames"][0]["offset"]
    for record, function, line in (invoice, "invoice_total", 11), (session, "session_age", 16):
        assert (record["symbol"], record["problems"]) == (function, []) and record["frames"][0]["line"] in (line, None)
    assert "shares its code with" in pointer["problems"][0]


def move_segment_table(binary):
    """As BOLT does: the table goes to a new segment after the others, and the first page stays as it was."""
    data = bytearray(binary.read_bytes())
    at, count = struct.unpack_from("<Q", data, 32)[0], struct.unpack_from("<H", data, 56)[0]
    table = [list(struct.unpack_from("<IIQQQQQQ", data, at + 56 * number)) for number in range(count)]
    loads = [segment for segment in table if segment[0] == 1]
    offset, size = 4 << 20, 56 * (count + 1)
    moved = [offset, loads[0][3] + offset, loads[0][3] + offset, size, size]
    table[0][2:7] = moved
    table.insert(table.index(loads[-1]) + 1, [1, 5, *moved, 4096])
    struct.pack_into("<Q", data, 32, offset)
    struct.pack_into("<H", data, 56, count + 1)
    binary.write_bytes(data.ljust(offset, b"\0") + b"".join(struct.pack("<IIQQQQQQ", *segment) for segment in table))


@pytest.mark.parametrize("flags", ["", "-no-pie", "-Wl,--build-id=none"])
def test_a_binary_whose_segment_table_is_not_in_its_first_page(flags, tmp_path, db):
    binary = lab.build("odd.c", tmp_path / "odd", f"gcc -O2 -g {flags}")
    move_segment_table(binary)
    core = lab.dump([binary, "inlined"], tmp_path / "dumped")
    assert_full_detail(lab.analyze(core))
    hidden = put(tmp_path / "symbols" / "odd", binary.read_bytes())
    binary.unlink()
    lab.run("ingest", core, "--db", db)
    lab.run("reanalyze", "--symbols", hidden, "--db", db)
    assert_full_detail(lab.rows("export", "--db", db)[0])


def test_a_deleted_binary_and_one_started_through_the_loader_keep_their_name(tmp_path):
    lab.needs_kernel_cores()
    binary = lab.build("crash.c", tmp_path / "symbols" / "crash")
    deleted = ["sh", "-c", 'cp "$0" crash; exec 3<crash; rm crash; exec /proc/self/fd/3 null_deref', binary]
    for launch in deleted, ["/lib64/ld-linux-x86-64.so.2", binary, "null_deref"]:
        record = lab.analyze(lab.dump(launch, tmp_path / "dumped"), "--symbols", binary.parent)
        assert (record["program"], lab.functions(record)) == ("crash", STACK) and record["cpu"] is not None


def test_container_paths_resolve_inside_the_sysroot_only(tmp_path):
    binary, core = crashed(tmp_path / "app")
    root = tmp_path / "root"
    inside = root / binary.relative_to("/")
    inside.parent.mkdir(parents=True)
    inside.symlink_to(binary)  # absolute, so within the root it points at itself
    assert lab.analyze(core, "--sysroot", root)["frames"][0]["function"] is None
    inside.unlink()
    inside.symlink_to("/real")
    shutil.move(binary, root / "real")
    assert lab.analyze(core, "--sysroot", root)["frames"][0]["function"] == "innermost"


@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none"])
def test_a_path_in_a_core_opens_no_pipe_or_device(flags, tmp_path):
    binary, core = crashed(tmp_path, f"gcc -O2 -g {flags}")
    trace = tmp_path / "trace"
    for replace in (os.mkfifo, lambda path: path.symlink_to("/dev/zero")):
        binary.unlink()
        replace(binary)
        lab.shell("strace", "-f", "-o", trace, "-e", "trace=open,openat", *lab.command("analyze", core),
                  env=lab.environment({"ASAN_OPTIONS": "detect_leaks=0"}), timeout=60)
        assert str(core) in trace.read_text() and f'"{binary}"' not in trace.read_text()


def test_a_package_note_gives_the_version(tmp_path):
    _, core = crashed(tmp_path, 'gcc -O2 -Xlinker --package-metadata={"version":"7.1-2"}')
    assert [module["version"] for module in lab.analyze(core)["modules"] if module["name"] == "odd"] == ["7.1-2"]
