"""Symbols from URL patterns and from debuginfod, and the cache that holds them."""

import json
import subprocess

import pytest

import lab
from packing import analysis, ingest, put, variant
from service import Service


def cached_bytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_a_build_is_fetched_once_for_all_jobs_and_all_runs(orphan_core, mock, tmp_path):
    build_id = orphan_core.record["build_id"]
    mock.objects = {f"bin/{build_id}": orphan_core.stripped, f"{build_id[:2]}/{build_id[2:]}.debug": orphan_core.debug}
    cores = [put(tmp_path / str(number), variant(orphan_core.data, number)) for number in range(12)]
    for _ in range(2):
        records = lab.rows("analyze", *cores, "--jobs", 2, "--symbol-cache", tmp_path / "cache",
                           "--symbols", f"{mock.url}/bin/{{build_id}}",
                           "--symbols", f"{mock.url}/{{build_id_head}}/{{build_id_tail}}.debug")
        assert [record["frames"] for record in records] == [orphan_core.record["frames"]] * 12
    assert [len(mock.reads_of(key)) for key in mock.objects] == [1, 1]


def test_nothing_is_fetched_for_a_build_that_is_at_hand(orphan_core, mock):
    lab.rows("analyze", orphan_core.path, "--symbols", orphan_core.symbols, env={"DEBUGINFOD_URLS": mock.url})
    assert not [request for request in mock.requests if orphan_core.record["build_id"] in request.key]


@pytest.mark.parametrize("answer, warning", [
    (lambda handler: handler.answer(404), ""), (lambda handler: handler.answer(500), "HTTP 500"),
    (lambda handler: handler.answer(200, "<html>sign in</html>"), "not an ELF file")], ids=range(3))
def test_a_symbol_server_that_fails_costs_only_the_names(orphan_core, mock, tmp_path, db, answer, warning):
    mock.fault = answer
    done = lab.run("ingest", orphan_core.path, "--symbols", f"{mock.url}/{{build_id}}?sig=hush", "--symbol-cache",
                   tmp_path / "cache", "--db", db)
    assert "1 added" in done.stdout and "symbols are lacking for 1 crash" in done.stderr
    assert warning in done.stderr and "hush" not in done.stderr and not cached_bytes(tmp_path / "cache")


@pytest.mark.parametrize("fault", ["another build", "cut short"])
def test_a_wrong_file_gives_no_names_and_does_not_hide_the_right_one(orphan_core, crash_program, mock, tmp_path, fault):
    def analyze(served):
        mock.objects[orphan_core.record["build_id"]] = served
        done = lab.run("analyze", orphan_core.path, "--json", "--symbols", f"{mock.url}/{{build_id}}",
                       "--symbol-cache", tmp_path)
        return json.loads(done.stdout), done.stderr

    record, said = analyze(orphan_core.binary[:-1] if fault == "cut short" else crash_program.read_bytes())
    assert set(lab.functions(record, "leaf")) == {None} and fault in said
    assert analysis(analyze(orphan_core.binary)[0]) == analysis(orphan_core.record)


def test_the_file_that_dwz_made_is_uploaded_and_fetched_and_doctor_misses_it(tmp_path, db):
    binary = lab.build("crash.c", tmp_path / "leaf", f"{lab.FRAME_POINTERS} -Wl,--build-id=uuid")
    shared = tmp_path / "shared.debug"
    lab.shell("dwz", "-m", shared, binary, lab.build("odd.c", tmp_path / "twin", "gcc -O1 -g"))
    core = lab.dump([binary, "null_deref"], tmp_path / "cores" / "core")
    whole = lab.analyze(core)
    with Service(db) as service:
        lab.run("upload", core, "--server", service.url)
        shared.unlink()
        (fetched,) = lab.rows("analyze", core, "--symbol-cache", tmp_path / "cache",
                              env={"DEBUGINFOD_URLS": service.url})
    assert fetched["frames"] == whole["frames"] != lab.analyze(core)["frames"]
    assert "the file that dwz made" in str(lab.rows("doctor", binary, "--db", db, status=None))


def test_the_cache_stays_within_its_limit_and_drops_only_its_own_files(orphan_core, mock, tmp_path):
    def analyze(place, limit):
        mock.objects[f"{place}/{orphan_core.record['build_id']}"] = orphan_core.binary
        return lab.run("analyze", orphan_core.path, "--json", "--symbols", f"{mock.url}/{place}/{{build_id}}",
                       "--symbol-cache", tmp_path, "--symbol-cache-limit", limit)

    size, users_own = len(orphan_core.binary), put(tmp_path / ("ab" * 16) / "debuginfo", "")
    for place in range(4):
        assert analysis(json.loads(analyze(place, size * 5 // 2).stdout)) == analysis(orphan_core.record)
        assert size <= cached_bytes(tmp_path) <= size * 5 // 2
    assert "raise --symbol-cache-limit" in analyze("large", size // 2).stderr
    assert users_own.exists()


def test_the_real_debuginfod_gives_the_binary_and_its_debug_info(orphan_core, unshare, tmp_path):
    """It cannot be told to listen on loopback alone, so it gets a network of its own."""
    put(tmp_path / "served" / "leaf", orphan_core.stripped)
    put(tmp_path / "served" / "leaf.debug", orphan_core.debug)
    script = """ip link set lo up
        DEBUGINFOD_URLS= debuginfod -F -p 8002 -d index.sqlite -t 0 -g 0 -c 1 served >log 2>&1 &
        trap "kill -9 $!" EXIT
        for kind in debuginfo executable; do
            DEBUGINFOD_CACHE_PATH=probe timeout 60 sh -c "
                until rm -rf probe; debuginfod-find $kind $0; do sleep 0.1; done" >&2
        done
        DEBUGINFOD_URLS="http://127.0.0.1:1 $DEBUGINFOD_URLS" "$@" """
    lab.tool("debuginfod")
    done = subprocess.run([*unshare, "--net", "sh", "-ec", script, orphan_core.record["build_id"],
                           *lab.command("analyze", orphan_core.path, "--json", "--symbol-cache", "cache")],
                          env=lab.environment({"DEBUGINFOD_URLS": "http://127.0.0.1:8002/"}), cwd=tmp_path,
                          capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert analysis(json.loads(done.stdout)) == analysis(orphan_core.record)
    assert "no symbols from http://127.0.0.1:1/" in done.stderr


def test_missing_symbols_are_listed_by_the_crashes_that_want_them(orphan_core, small_core, tmp_path, db):
    cores = [put(tmp_path / str(number), variant(orphan_core.data, number)) for number in range(3)]
    ingest(db, *cores, small_core.path)
    (missing,) = [row for row in lab.rows("symbols", "missing", "--db", db) if row["missing"] == "binary"]
    assert [missing[key] for key in ("module", "build_id", "crashes", "specimens")] == [
        "leaf", orphan_core.record["build_id"], 3, 3]

    assert ingest(db, *cores, small_core.path, "--symbols", orphan_core.symbols) == {"improved": 3, "seen": 1}
    assert "leaf" not in lab.run("symbols", "missing", "--db", db).stdout
