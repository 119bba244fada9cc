"""The cache on disk of what is learnt about builds, and the libraries that a run does not load."""

import concurrent.futures
import os
import re
import shutil
import subprocess

import pytest

import lab

NO_CACHE = {"XDG_CACHE_HOME": os.devnull}


@pytest.fixture(scope="module")
def victim(tmp_path_factory):
    """A program with compressed debug info, three of its cores, and their records as no cache gives them."""
    folder = tmp_path_factory.mktemp("cached")
    binary = lab.build("crash.c", folder / "crash", f"{lab.FRAME_POINTERS} -gz -static")
    cores = [lab.dump([binary, name], folder / f"core.{name}") for name in ("null_deref", "failed_assert")]
    cores.append(lab.dump([lab.build("crash.c", folder / "dynamic"), "double_free"], folder / "core.double_free"))
    return cores, lab.rows("analyze", *cores, env=NO_CACHE)


def entries(cache_home):
    return sorted(path for path in (cache_home / "epicore" / "builds").rglob("*") if path.is_file())


def test_a_warm_cache_gives_the_same_records_and_is_private(victim, cache_home):
    cores, expected = victim
    assert [lab.analyze(core) for core in cores] == expected
    written = {path: (path.stat().st_ino, path.read_bytes()) for path in entries(cache_home)}
    assert {"answers", "symbols"} <= {path.name for path in written}
    assert lab.analyze_all(cores) == expected
    assert {path: (path.stat().st_ino, path.read_bytes()) for path in entries(cache_home)} == written
    assert not any(path.stat().st_mode & 0o077 for path in (cache_home / "epicore").rglob("*"))


def test_a_known_place_is_answered_without_reading_the_debug_info(core_of, crash_program, tmp_path):
    """The one change that the cache cannot see: other bytes in the same file, with its size and its time."""
    binary = shutil.copy(crash_program, tmp_path / "crash")
    core = lab.dump([binary, "failed_assert"], tmp_path / "core")
    before, status = lab.analyze(core), binary.stat()
    binary.write_bytes(binary.read_bytes().replace(b"crash.c\0", b"clash.c\0"))
    os.utime(binary, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert lab.analyze(core)["frames"] == before["frames"]
    os.utime(binary)
    assert any("clash.c" in (frame["file"] or "") for frame in lab.analyze(core)["frames"])


DAMAGES = {"flipped": lambda data: data[:20] + bytes([data[20] ^ 1]) + data[21:], "cut": lambda data: data[:-9],
           "zeroed": lambda data: data[:16] + bytes(len(data) - 16), "empty": lambda data: b""}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_entry_is_made_again(victim, cache_home, damage):
    cores, expected = victim
    lab.analyze_all(cores)
    sound = {path: path.read_bytes() for path in entries(cache_home)}
    for path, data in sound.items():
        path.write_bytes(DAMAGES[damage](data))
    assert lab.analyze_all(cores) == expected
    assert all(path.read_bytes() == data for path, data in sound.items() if path.name == "symbols")


def test_runs_at_one_time_share_it(victim):
    cores, expected = victim
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lab.analyze_all, [cores] * 4)) == [expected] * 4
    assert lab.analyze_all(cores) == expected


def test_a_folder_that_others_can_use_is_left_alone(victim, cache_home):
    cores, expected = victim
    (cache_home / "epicore" / "builds").mkdir(parents=True)
    (cache_home / "epicore" / "builds").chmod(0o777)
    assert lab.analyze_all(cores) == expected and not entries(cache_home)


def test_better_symbols_replace_what_was_kept(orphan_core, tmp_path):
    (tmp_path / "leaf").write_bytes(orphan_core.binary)
    lab.shell("strip", "--strip-debug", tmp_path / "leaf")
    assert lab.analyze(orphan_core.path, "--symbols", tmp_path / "leaf")["frames"][0]["line"] is None
    assert lab.analyze(orphan_core.path, "--symbols", orphan_core.symbols)["frames"] == orphan_core.record["frames"]
    assert lab.analyze(orphan_core.path, "--symbols", tmp_path / "leaf")["frames"][0]["line"] is None


def test_analyzing_a_file_loads_no_library_for_networks_archives_queues_or_servers(victim, tmp_path):
    lab.shell("strace", "-f", "-e", "trace=openat", "-o", tmp_path / "calls", *lab.command("analyze", victim[0][0]),
              env=lab.environment({"ASAN_OPTIONS": "detect_leaks=0"}))
    opened = set(re.findall(r"/lib(\w+)[^/]*\.so", (tmp_path / "calls").read_text()))
    assert "dw" in opened and not opened & {"curl", "xml2", "archive", "nats", "microhttpd", "ssl", "gnutls"}
    assert "crypto" not in opened


def test_the_program_carries_no_disassembler_for_a_cpu_that_it_does_not_read():
    symbols = subprocess.run(["nm", lab.command()[0]], stdout=subprocess.PIPE, text=True, check=True).stdout
    assert "cs_open" in symbols and "M68K_getInstruction" not in symbols


def test_a_library_that_cannot_be_loaded_is_named(victim, mock, tmp_path):
    (tmp_path / "libcurl.so.4").write_text("no library")
    assert lab.rows("analyze", victim[0][0], env={"LD_LIBRARY_PATH": tmp_path}) == victim[1][:1]
    done = lab.run("analyze", f"{mock.url}/core", env={"LD_LIBRARY_PATH": tmp_path}, status=1)
    assert "cannot load a library that this needs" in done.stderr and "libcurl.so.4" in done.stderr
