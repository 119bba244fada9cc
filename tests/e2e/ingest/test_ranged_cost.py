"""What unusual processes cost to read over the network."""

import pytest

import lab
from packing import column, compressed, ingest, put

MIB = 1 << 20


def notes_size(core):
    return int.from_bytes(core[96:104], "little")


def passes(mock):
    return sum(request.headers["Range"].endswith("-") for request in mock.reads_of("core"))


@pytest.fixture(scope="module", params=[lab.FRAME_POINTERS, lab.NO_FRAME_POINTERS], ids=["pointers", "no pointers"])
def odd(request, tmp_path_factory):
    return lab.build("odd.c", tmp_path_factory.mktemp("odd") / "odd", request.param)


@pytest.mark.parametrize("scenario", ["uneven_recursion", "branching_recursion"])
def test_a_recursion_with_no_stride_is_crossed_and_keeps_its_root(odd, scenario, mock, tmp_path, db):
    lab.needs_kernel_cores()
    core = lab.dump([odd, scenario], tmp_path / "core")
    mock.objects["core"] = core.read_bytes()
    ingest(db, f"{mock.url}/core")
    assert mock.bytes_sent <= notes_size(mock.objects["core"]) + MIB
    (ranged,) = lab.rows("export", "--db", db)
    lab.run("show", ranged["id"], "--specimen", tmp_path / "specimen", "--db", db)
    whole, kept = lab.analyze_all([core, tmp_path / "specimen"])
    assert whole["features"]["stack_depth"] > 5000 and whole["problems"] == []
    for record in (ranged, kept):
        assert record["signature"] == whole["signature"] and record["frames"][:3] == whole["frames"][:3]
        assert lab.functions(record, "odd")[-2:] == [scenario, "main"] and record["features"]["chain_end"] == "root"
        assert record["features"]["stack_depth"] is None and "more frames than are counted" in record["problems"][0]


def test_five_hundred_libraries_cost_the_notes_and_at_most_a_mebibyte(mock, tmp_path, db):
    lab.needs_kernel_cores()
    library = lab.build("plugins.c", tmp_path / "library", f"{lab.FRAME_POINTERS} -shared -fPIC").read_bytes()
    program = lab.build("plugins.c", tmp_path / "plugins")
    core = lab.dump([program, *(put(tmp_path / f"lib{n}.so", library) for n in range(500))], tmp_path / "core")
    mock.objects["core"] = core.read_bytes()
    ingest(db, f"{mock.url}/core")
    assert mock.bytes_sent <= notes_size(mock.objects["core"]) + MIB
    assert lab.rows("export", "--db", db)[0]["modules"] == lab.analyze(core)["modules"]
    assert column(db, "SELECT count(*) FROM modules WHERE build_id IS NOT NULL")[0] > 500
    assert column(db, "SELECT count(*) FROM specimens") == [1]


@pytest.mark.parametrize("crash", [("null_deref", "nested", 20, 80), ("failed_assert", "none", 300, 8)])
def test_a_large_core_whose_notes_come_last_is_streamed_once(crash_program, crash, mock, tmp_path, db):
    core = lab.gcore([crash_program, *crash], tmp_path / "core")
    mock.objects["core"] = compressed("zstd", core.read_bytes(), "-1")
    assert len(mock.objects["core"]) > MIB
    ingest(db, f"{mock.url}/core")
    assert passes(mock) == 1
    assert column(db, "SELECT signature FROM crashes") == [lab.analyze(core)["signature"]]
