"""Specimens: what they keep, what they blank, which are kept, and `reanalyze`."""

import re
import subprocess

import pytest

import lab
from packing import column, compressed, ingest, put, variant

SAME = ("id", "label", "tags", "signature", "frames", "registers", "returned_from", "message", "cpu")
PADDING = bytes(2 << 20)  # makes a compressed core too large to be fetched whole
ARGUMENT, PASSWORD = "an-argument-that-nobody-may-read-in-a-specimen", "correct horse battery staple, très secret"
CRASHES = [("null_deref", "none"), ("null_call", "nested"), ("failed_assert", "altstack"), ("recurse", "none"),
           ("slipped_rsp", "nested"), ("double_free", "none"), ("null_deref", "nested", "20")]


def specimen_of(db, crash_id, path):
    lab.run("show", crash_id, "--specimen", path, "--db", db)
    return path


def backtrace(binary, core):
    shown = subprocess.run([lab.tool("gdb"), "-nx", "-batch", "-ex", "bt 30", binary, core], capture_output=True,
                           text=True, env=lab.environment(), check=True).stdout
    return re.findall(r"^#\d+ +(?:0x\w+ in )?(<signal handler called>|\S+)", shown, re.MULTILINE)


@pytest.mark.parametrize("crash", CRASHES, ids="-".join)
def test_a_specimen_gives_the_stack_and_label_of_its_core(core_of, tmp_path, db, crash):
    ingest(db, core_of(*crash))
    (crash_id,) = column(db, "SELECT id FROM crashes")
    whole, kept = lab.rows("analyze", core_of(*crash), specimen_of(db, crash_id, tmp_path / "specimen"))
    if crash[0] == "recurse":  # deeper than a specimen's stack
        whole["frames"], kept["frames"] = whole["frames"][:10], kept["frames"][:10]
    assert {key: kept[key] for key in SAME} == {key: whole[key] for key in SAME}


@pytest.mark.parametrize("crash", [("null_deref", "nested"), ("failed_assert", "none", "20", "8")], ids="-".join)
def test_gdb_gives_the_same_backtrace_from_a_specimen(core_of, crash_program, tmp_path, db, crash):
    ingest(db, core_of(*crash))
    specimen = specimen_of(db, column(db, "SELECT id FROM crashes")[0], tmp_path / "specimen")
    expected = backtrace(crash_program, core_of(*crash))
    assert "run_query" in expected and backtrace(crash_program, specimen) == expected
    assert specimen.stat().st_size < 1 << 20 and specimen.stat().st_mode & 0o077 == 0


def test_a_specimen_is_the_same_from_a_file_a_stream_and_ranges(large_core, mock, tmp_path):
    mock.objects["core"], specimens = large_core.data, set()
    for number, source in enumerate([large_core.path, f"{mock.url}/core",
                                     put(tmp_path / "core.zst", compressed("zstd", large_core.data, "-1"))]):
        ingest(tmp_path / f"{number}.db", source)
        specimens.add(specimen_of(tmp_path / f"{number}.db", large_core.record["id"], tmp_path / "out").read_bytes())
    assert len(specimens) == 1


@pytest.mark.parametrize("pack", [bytes, lambda data: compressed("zstd", data) + PADDING],
                         ids=["ranged", "streamed"])
def test_a_specimen_of_many_libraries_costs_few_ranges_or_one_pass(mock, tmp_path, db, pack):
    lab.needs_kernel_cores()
    library = lab.build("plugins.c", tmp_path / "library", f"{lab.FRAME_POINTERS} -shared -fPIC").read_bytes()
    program = lab.build("plugins.c", tmp_path / "plugins")
    core = lab.dump([program, *(put(tmp_path / f"lib{n}.so", library) for n in range(60))], tmp_path / "core")
    mock.objects["core"] = pack(core.read_bytes())
    ingest(db, f"{mock.url}/core")
    assert sum(request.headers["Range"].endswith("-") for request in mock.requests) == (pack is not bytes)
    assert pack is not bytes or mock.bytes_sent < 1 << 20
    specimen = specimen_of(db, column(db, "SELECT id FROM crashes")[0], tmp_path / "specimen")
    assert "plugin_entry" in backtrace(program, core) and backtrace(program, specimen) == backtrace(program, core)


def test_the_arguments_and_the_environment_are_blanked(crash_program, tmp_path, db):
    core = lab.dump([crash_program, "null_deref", "none", "1", "0", "argument-hush"], tmp_path / "core",
                    env=lab.environment({"PASSWORD": "variable-hush"}))
    assert b"argument-hush" in core.read_bytes() and b"variable-hush" in core.read_bytes()
    ingest(db, core)
    specimen = specimen_of(db, column(db, "SELECT id FROM crashes")[0], tmp_path / "specimen")
    assert b"hush" not in specimen.read_bytes() and b"hush" not in db.read_bytes()


@pytest.fixture
def copied_in(tmp_path, db):
    """The core and the specimen of a crash that has copied ARGUMENT and PASSWORD to its stack, heap and TLS."""
    def crash(how):
        program = lab.build("copies.c", tmp_path / "copies", f"{lab.FRAME_POINTERS} -fno-stack-protector "
                            "-U_FORTIFY_SOURCE")
        core = lab.dump([program, how, ARGUMENT], tmp_path / "core", env=lab.environment({"PASSWORD": PASSWORD}))
        ingest(db, core)
        return core, specimen_of(db, column(db, "SELECT id FROM crashes")[0], tmp_path / "specimen")
    return crash


def test_copies_of_the_arguments_and_the_environment_are_masked(copied_in):
    core, specimen = (path.read_bytes() for path in copied_in("fault"))
    for secret in (ARGUMENT.encode(), PASSWORD.encode()):
        assert core.count(secret) >= 3
        # Any 15 bytes in a row hold an aligned word.
        assert not [at for at in range(len(secret) - 14) if secret[at:at + 15] in specimen]


@pytest.mark.parametrize("how, label", [("assert", "assertion"), ("smash", "return-to-garbage")])
def test_masking_spares_what_the_record_quotes(copied_in, how, label):
    whole, kept = lab.rows("analyze", *copied_in(how))
    assert whole["label"] == label and (how == "smash" or ARGUMENT in whole["message"])
    same = (*SAME, "features", "red_zone")
    assert {key: kept[key] for key in same} == {key: whole[key] for key in same}


def test_fifty_of_a_cluster_are_kept_and_all_that_lack_symbols(small_core, orphan_core, core_of, tmp_path, db):
    for number in range(130):
        put(tmp_path / "known" / str(number), variant(small_core.data, number))
        put(tmp_path / "unknown" / str(number % 60), variant(orphan_core.data, number))
    ingest(db, tmp_path / "known", tmp_path / "unknown", core_of("null_call", "nested"))
    kept = "SELECT count(*) FROM specimens JOIN crashes ON id = crash_id GROUP BY cluster_id ORDER BY 1"
    assert column(db, kept) == [1, 50, 60]


def test_no_specimens_keeps_none(orphan_core, tmp_path, db):
    ingest(db, orphan_core.path, "--no-specimens")
    done = lab.run("show", orphan_core.record["id"], "--specimen", tmp_path / "out", "--db", db, status=1)
    assert "has no specimen" in done.stderr and not (tmp_path / "out").exists()
    assert lab.run("reanalyze", "--where", "true", "--db", db).stdout.endswith("1 without a specimen\n")


def test_late_symbols_name_old_crashes_after_their_cores_are_gone(orphan_core, small_core, mock, tmp_path, db):
    def reanalyze(*options):
        (summary,) = lab.rows("reanalyze", *options, "--symbol-cache", tmp_path / "cache", "--db", db)
        return summary["improved"], summary["unchanged"], summary["new_clusters"]

    place = "SELECT id, source, core_size, time, time_from, host, cpu, thread_count FROM crashes"
    mock.objects["core"] = orphan_core.data
    ingest(db, f"{mock.url}/core", small_core.path, "--host", "node-7", "--label", "region=eu")
    before, (old_cluster,) = lab.sql(db, place), column(db, "SELECT cluster_id FROM crashes WHERE program = 'leaf'")
    mock.objects = {orphan_core.record["build_id"]: orphan_core.binary}

    assert reanalyze() == (0, 2, 0)
    assert reanalyze("--symbols", f"{mock.url}/{{build_id}}", "--where", "program = 'leaf'") == (1, 0, 0)
    assert reanalyze() == (0, 2, 0)
    (named,) = lab.rows("export", "--where", "program = 'leaf'", "--db", db)
    assert (named["frames"], named["labels"]) == (orphan_core.record["frames"], {"region": "eu"})
    assert lab.sql(db, place) == before and column(db, "SELECT alias FROM cluster_aliases") == [old_cluster]


def test_reanalyze_on_a_services_database_opens_no_path_that_a_core_names(tmp_path, db):
    binary = lab.build("crash.c", tmp_path / "bin" / "crash")
    core = lab.dump([binary, "null_deref"], tmp_path / "core")
    binary.rename(tmp_path / "bin" / "away")
    ingest(db, core)
    (tmp_path / "bin" / "away").rename(binary)
    symbol_store = db.with_name(f"{db.name}.symbols")
    symbol_store.mkdir()
    lab.run("reanalyze", "--db", db)
    assert column(db, "SELECT count(*) FROM frames WHERE function = 'run_query'") == [0]
    put(symbol_store / column(db, "SELECT build_id FROM crashes")[0] / "executable", binary.read_bytes())
    lab.run("reanalyze", "--db", db)
    assert column(db, "SELECT count(*) FROM frames WHERE function = 'run_query'") == [1]
