"""`capture`, with real cores piped in. No test makes it the machine's handler."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import host_trees
import lab
import pytest
from records import column
from service import Service, eventually

MIB = 1 << 20
CONTAINER = "9f2c41d07be6" + "a" * 52


@pytest.fixture
def cores(tmp_path):
    return tmp_path / "cores"


def capture(core, cores, *flags, status=0):
    """The result, with what was said as "stderr"."""
    data = core if isinstance(core, bytes) else core.read_bytes()
    done = lab.run("capture", "--dir", cores, "--keep-free", 0, "--json", *flags, input=data, text=False, status=status)
    return json.loads(done.stdout or "{}") | {"stderr": done.stderr.decode()}


def unpacked(path):
    return subprocess.run([lab.tool("zstd"), "-dc", path], capture_output=True, check=True).stdout


def size_of(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def held(folder, kind="core"):
    return sorted(str(path) for path in folder.glob(f"{kind}-*.zst"))


@pytest.fixture(scope="module")
def heavy(crash_program, tmp_path_factory):
    """heavy("web") is a core of a program of that name that takes about 0.6 MiB when compressed."""
    folder = tmp_path_factory.mktemp("heavy")

    @functools.cache
    def dumped(name):
        program = shutil.copy(crash_program, folder / name)
        return lab.dump([program, "null_deref", "none", 1, 2], folder / f"{name}.core")
    return dumped


@pytest.fixture
def room(heavy, tmp_path):
    """room(2.5) is the flags for a quota of that many heavy cores."""
    lab.needs_kernel_cores()  # gdb writes the notes last, so the program has no name without its process
    capture(heavy("web"), tmp_path / "one", "--no-binaries")
    return lambda count: ("--no-binaries", "--quota", int(count * size_of(tmp_path / "one")))


@pytest.fixture
def waiter(tmp_path):
    """A program that runs until its input ends, and a core of it."""
    binary = lab.build("waits.c", tmp_path / "app" / "waits", f"{lab.FRAME_POINTERS} -Wl,--build-id=uuid")
    return binary, lab.dump([binary], tmp_path / "waits.core", stdin=subprocess.DEVNULL)


@contextlib.contextmanager
def running(*words):
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"running\n"
            yield process.pid
        finally:
            process.kill()


def ingested_functions(cores, db):
    lab.run("ingest", cores, "--db", db)
    return column(db, "SELECT function FROM frames WHERE line IS NOT NULL ORDER BY depth LIMIT 2")


def test_ingest_reads_the_core_its_sidecar_and_its_sample(small_core, cores, db, tmp_path):
    cgroup = f"/kubepods.slice/kubepods-pod5e1d2c3b_0a9f_4e8d_b7c6_a5f4e3d2c1b0.slice/cri-containerd-{CONTAINER}.scope"
    node = host_trees.write(host_trees.gpu_node(tmp_path / "node"), {
        "proc/4711/cgroup": f"0::{cgroup}", f"sys/fs/cgroup{cgroup}/cpu.pressure": host_trees.pressure(7, 6),
        f"sys/fs/cgroup{cgroup}/memory.pressure": host_trees.pressure(9000000, 8000000)})
    result = capture(small_core.path, cores, "--root", node, "--pid=4711", "--cpu=17", "--time=1772359200",
                     "--label", "region=eu")
    assert unpacked(result["path"]) == small_core.data and result["core_bytes"] == len(small_core.data)
    assert not [path for path in (cores, *cores.rglob("*")) if path.stat().st_mode & 0o007]
    assert lab.rows("ingest", cores, "--db", db)[0]["added"] == 1
    (record,) = lab.rows("export", "--db", db)
    assert [record[key] for key in ("id", "host", "cpu", "time", "cpu_model")] == [
        small_core.record["id"], "node-7", 17, "2026-03-01T10:00:00Z", "AMD EPYC 9654"]
    assert record["labels"] == {"cgroup": cgroup, "container": CONTAINER[:12], "region": "eu", "kernel": "6.8.0-45",
                                "pod_uid": "5e1d2c3b-0a9f-4e8d-b7c6-a5f4e3d2c1b0", "microcode": "0xa10113e"}
    metrics = {row["metric"]: row["value"] for row in lab.sql(db, "SELECT * FROM samples WHERE host = 'node-7'")}
    assert metrics[f'node_pressure_memory_stalled_seconds_total{{cgroup="{cgroup}"}}'] == 8
    assert metrics['node_infiniband_np_cnp_packets_sent_total{device="mlx5_2",port="1"}'] == 700


def test_the_sample_is_also_read_from_a_bucket(small_core, cores, db, mock):
    capture(small_core.path, cores, "--host", "node-9", "--no-binaries")
    mock.objects = {str(path.relative_to(cores)): path.read_bytes() for path in cores.glob("*/core-*")}
    lab.run("ingest", "s3://bucket/", "--db", db, env=mock.s3)
    assert column(db, "SELECT host FROM crashes UNION ALL SELECT host FROM sampled_hosts") == ["node-9"] * 2


def test_upload_takes_the_sample_and_the_binaries_to_the_service(waiter, cores, db):
    binary, core = waiter
    capture(core, cores, "--host", "node-9")
    binary.unlink()
    with Service(db) as service:
        lab.run("upload", cores, "--server", service.url)
    assert column(db, "SELECT host FROM sampled_hosts UNION ALL SELECT symbol FROM crashes") == ["node-9", "give_up"]


@pytest.mark.parametrize("lines, labels", [
    ("0::/system.slice/db.service", {"cgroup": "/system.slice/db.service", "unit": "db.service"}),
    (f"4:memory:/docker/{CONTAINER}\n0::/", {"cgroup": f"/docker/{CONTAINER}", "container": CONTAINER[:12]}),
    ("0::/", {})])
def test_the_cgroup_gives_the_unit_or_the_container(small_core, cores, tmp_path, lines, labels):
    node = host_trees.write(tmp_path / "node", {"proc/9/cgroup": lines})
    result = capture(small_core.path, cores, "--root", node, "--pid=9", "--cpu=", "--no-binaries")
    sidecar = json.loads(Path(result["path"] + ".json").read_text())
    assert sidecar["labels"] == labels and "cpu" not in sidecar


def test_a_binary_that_was_replaced_under_the_process_is_saved_once(waiter, crash_program, cores, db):
    binary, core = waiter
    with running(binary) as pid:
        binary.unlink()
        shutil.copy(crash_program, binary)
        first, second = (capture(core, cores, f"--pid={pid}") for _ in range(2))
    assert first["binaries_saved"] == second["binaries_present"] >= 3
    assert first["binaries_lacking"] == second["binaries_saved"] == 0
    assert ingested_functions(cores, db) == ["give_up", "main"]


def test_a_watch_finds_the_binaries_of_each_new_build(orphan_core, waiter, cores, db, background):
    binary, core = waiter
    capture(orphan_core.path, cores, "--no-binaries")
    shutil.copytree(orphan_core.symbols, cores / "symbols")
    for path in cores.rglob("*"):
        os.utime(path, (time.time() - 60,) * 2)
    watch = background("ingest", cores, "--watch", "--interval", 0.1, "--db", db)
    eventually(lambda: "1 added" in watch.log.read_text())
    with running(binary) as pid:
        binary.unlink()
        capture(core, cores, f"--pid={pid}")
    eventually(lambda: watch.log.read_text().count("1 added") == 2)
    assert column(db, "SELECT symbol FROM crashes WHERE program = 'waits'") == ["give_up"]


def test_a_binary_is_found_through_the_processs_own_root(waiter, cores, db, unshare):
    binary, core = waiter
    hidden = binary.rename(binary.parent.parent / "hidden")
    script = 'mount -t tmpfs none "${1%/*}" && mv "$2" "$1" && echo running && exec cat'
    with running(*unshare, "--mount", "sh", "-c", script, "sh", binary, hidden) as pid:
        assert not binary.exists() and not hidden.exists()
        assert capture(core, cores, f"--pid={pid}")["binaries_lacking"] == 0
    assert ingested_functions(cores, db) == ["give_up", "main"]


def test_another_build_at_the_recorded_path_is_not_saved(waiter, crash_program, cores):
    binary, core = waiter
    shutil.copy(crash_program, binary)
    result = capture(core, cores)
    assert result["binaries_lacking"] == 1 and f"{binary} is not saved" in result["stderr"]
    assert not list(cores.glob("*/binaries/*/waits")) and unpacked(result["path"]) == core.read_bytes()


def test_a_program_whose_path_is_not_utf_8_is_saved(waiter, cores, db, tmp_path):
    binary = waiter[0].parent.rename(tmp_path / os.fsdecode(b"caf\xe9 %41")) / "waits"
    result = capture(lab.dump([binary], tmp_path / "core", stdin=subprocess.DEVNULL), cores)
    binary.unlink()
    assert result["binaries_lacking"] == 0 and ingested_functions(cores, db) == ["give_up", "main"]


def test_a_program_without_a_build_id_is_saved_from_its_process(tmp_path, cores, db):
    binary = lab.build("waits.c", tmp_path / "app" / "waits", f"{lab.FRAME_POINTERS} -Wl,--build-id=none")
    core = lab.dump([binary], tmp_path / "core", stdin=subprocess.DEVNULL)
    with running(binary) as pid:
        binary.unlink()
        capture(core, cores, f"--pid={pid}")
    assert ingested_functions(cores, db) == ["give_up", "main"]


@pytest.mark.parametrize("crash", [("failed_assert", "none", "20", "8"), ("null_return_slot", "deferred"),
                                   ("slipped_rsp", "nested"), ("recurse",)])
def test_a_specimen_alone_gives_the_same_crash(core_of, cores, crash):
    whole, result = lab.analyze(core_of(*crash)), capture(core_of(*crash), cores, "--specimen-only", "--no-binaries")
    small = lab.analyze(result["path"])
    assert result["specimen"] and size_of(cores) < 200 << 10
    for key in ("id", "signature", "message", "registers", "thread_count", "tags"):
        assert small[key] == whole[key], key


@pytest.mark.plain_only
def test_specimen_only_keeps_a_large_core_off_the_disk_and_out_of_memory(crash_program, cores, tmp_path):
    core, usage = lab.dump([crash_program, "null_deref", "none", 1, 96], tmp_path / "core"), tmp_path / "usage"
    limited = 'ulimit -f 256; cat "$0" | "$@"'
    subprocess.run(["sh", "-c", limited, core, lab.tool("time"), "-f", "%M", "-o", usage,
                    *lab.command("capture", "--dir", cores, "--keep-free", 0, "--specimen-only", "--no-binaries")],
                   check=True, env=lab.environment())
    core.unlink()
    assert lab.analyze(cores)["label"] == "null-deref" and int(usage.read_text()) < 64 << 10


def test_a_crash_loop_pushes_out_only_its_own_cores(heavy, cores, room):
    others = [capture(heavy(name), cores, *room(6.5))["path"] for name in ("web", "web", "db", "db")]
    loop = []
    for _ in range(6):
        loop.append(capture(heavy("loop"), cores, *room(6.5))["path"])
        assert size_of(cores) <= room(6.5)[-1]
    assert held(cores / "web") + held(cores / "db") == sorted(others[:2]) + sorted(others[2:])
    assert held(cores / "loop") == sorted(loop[-2:]) and len(list(cores.glob("*/*.json"))) == 6


def test_a_loop_leaves_half_the_quota_to_the_others(heavy, cores, room):
    loop = [capture(heavy("loop"), cores, *room(6.5))["path"] for _ in range(5)]
    assert held(cores / "loop") == sorted(loop[-3:])


def test_a_programs_first_core_finds_room_in_a_full_folder_and_its_second_is_cut_down(heavy, cores, room):
    web = [capture(heavy("web"), cores, *room(4.5))["path"] for _ in range(2)]
    db = [capture(heavy("db"), cores, *room(5.5))["path"] for _ in range(2)]
    first, second = (capture(heavy("loop"), cores, *room(4.5)) for _ in range(2))
    survivors = held(cores / "web") + held(cores / "db")
    assert len(survivors) == 3 and {web[1], db[1]} < set(survivors)
    assert (first["specimen"], second["specimen"]) == (False, True) and "--quota" in second["stderr"]
    assert lab.analyze(second["path"])["label"] == "null-deref"


def test_expired_cores_give_way_to_anybody_and_other_files_never_do(heavy, cores, room):
    old = capture(heavy("web"), cores, *room(2.5))["path"]
    stranger = shutil.copy(old, cores / "web" / "core-mine.zst")
    for path in (old, stranger):
        os.utime(path, (time.time() - 8 * 86400,) * 2)
    assert not any(capture(heavy("db"), cores, *room(2.5))["specimen"] for _ in range(2))
    assert held(cores / "web") == [str(stranger)]


def test_binaries_count_against_the_quota_and_go_with_the_last_crash_that_used_them(waiter, cores):
    binary, old_core = waiter
    capture(old_core, cores)
    (old_build,) = cores.glob("*/binaries/*/waits")
    lab.build("waits.c", binary, f"{lab.FRAME_POINTERS} -Wl,--build-id=uuid")
    core = lab.dump([binary], old_core, stdin=subprocess.DEVNULL)
    crash = capture(core, cores)
    assert old_build.exists() and crash["binaries_saved"] == 1
    quota = size_of(cores) + crash["stored_bytes"] // 2
    for _ in range(3):
        assert capture(core, cores, "--quota", quota)["binaries_lacking"] == 0 and size_of(cores) <= quota
    assert len(list(cores.glob("*/binaries/*/waits"))) == 1 and not old_build.parent.exists()


def test_captures_at_the_same_time_keep_to_the_quota(heavy, cores, room):
    def start(name):
        with open(heavy(name), "rb") as core:
            return subprocess.Popen(lab.command("capture", "--dir", cores, "--keep-free", 0, *room(2.5)), stdin=core,
                                    stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=lab.environment())

    assert {process.wait() for process in [start(name) for name in ("web", "db", "loop") * 2]} <= {0, 1}
    assert 0 < size_of(cores) <= room(2.5)[-1] and not list(cores.glob("*/.incoming-*"))
    assert {record["label"] for record in lab.rows("analyze", cores)} == {"null-deref"}


def test_the_free_space_floor_holds_on_a_real_small_disk(heavy, cores, unshare):
    cores.mkdir()
    script = ('mount -t tmpfs -o size=2m none "$0" && core=$1 && shift && for floor in 1M 1M 2M; do '
              '"$@" --keep-free $floor < "$core"; echo $? $(stat -f -c "%a %S" "$0"); done')
    lines = subprocess.run([*unshare, "--mount", "sh", "-c", script, cores, heavy("web"),
                            *lab.command("capture", "--dir", cores, "--no-binaries", "--json")],
                           capture_output=True, text=True, env=lab.environment()).stdout.splitlines()
    assert [json.loads(line)["specimen"] for line in lines if line.startswith("{")] == [False, True]
    rounds = [[int(word) for word in line.split()] for line in lines if not line.startswith("{")]
    assert [status for status, _, _ in rounds] == [0, 0, 1] and all(blocks * size >= MIB for _, blocks, size in rounds)


def test_a_killed_capture_leaves_nothing_that_looks_like_a_core(large_core, small_core, cores, db, background):
    lab.needs_kernel_cores()
    process = background("capture", "--dir", cores, "--keep-free", 0, stdin=subprocess.PIPE)
    process.stdin.write(large_core.data[:5 * MIB])
    eventually(lambda: size_of(cores))
    process.kill()
    process.wait()
    with contextlib.suppress(BrokenPipeError):
        process.stdin.close()
    (tally,) = lab.rows("ingest", cores, "--db", db)
    assert (tally["added"], tally["failed"], tally["passed_over"]) == (0, 0, 1)
    capture(small_core.path, cores)
    assert not list(cores.glob("*/.incoming-*"))


def test_with_no_output_streams_as_under_the_kernel_it_logs_in_the_folder(orphan_core, cores):
    subprocess.run(["sh", "-c", 'exec "$@" >&- 2>&-', "sh", *lab.command("capture", "--dir", cores, "--keep-free", 0)],
                   input=orphan_core.data, check=True, env=lab.environment(), cwd="/")
    assert [unpacked(path) for path in cores.glob("*/core-*.zst")] == [orphan_core.data]
    assert "leaf is not saved" in (cores / "capture.log").read_text()


def test_a_host_without_a_name_does_not_cost_the_core(small_core, cores, unshare):
    script = "import os, socket, sys; socket.sethostname(''); os.execv(sys.argv[1], sys.argv[1:])"
    words = lab.command("capture", "--dir", cores, "--keep-free", 0, "--label", "region=eu", "--no-binaries")
    done = subprocess.run([*unshare, "--uts", sys.executable, "-c", script, *words], input=small_core.data,
                          capture_output=True, env=lab.environment())
    assert done.returncode == 0 and b"the host is not described" in done.stderr, done.stderr
    assert [unpacked(path) for path in cores.glob("*/core-*.zst")] == [small_core.data]
    assert lab.analyze(cores)["labels"] == {"region": "eu"}


def test_a_cut_core_is_kept_and_anything_else_is_refused(small_core, cores):
    assert "empty" in capture(b"", cores, status=1)["stderr"]
    assert "not a core" in capture(b"hello" * 1000, cores, status=1)["stderr"] and not cores.exists()
    assert "no specimen" in capture(small_core.data[:100], cores, "--specimen-only", status=1)["stderr"]
    assert unpacked(capture(small_core.data[:100], cores)["path"]) == small_core.data[:100]


def test_a_programs_name_stays_inside_the_folder(crash_program, cores, tmp_path):
    lab.needs_kernel_cores()
    program = shutil.copy(crash_program, tmp_path / "..\x1b[2J x")
    result = capture(lab.dump([program, "null_deref"], tmp_path / "core"), cores)
    assert [path.name for path in cores.iterdir()] == ["_._[2J x"] and result["binaries_lacking"] == 0
