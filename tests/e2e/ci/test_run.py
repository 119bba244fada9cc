"""`epicore run`, without a server."""

import os
import resource
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

import lab
from ci_jobs import *  # noqa: F401, F403
from ci_jobs import OUTSIDE_CI, lines_of
from service import eventually

NOBODY = 65534


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return lab.build("tree.c", tmp_path_factory.mktemp("tree") / "tree", "gcc -O0 -g")


@pytest.fixture(scope="module")
def asan_program(tmp_path_factory):
    return lab.build("suite/buffer_test.c", tmp_path_factory.mktemp("asan") / "buffer_test",
                     "gcc -g -fsanitize=address")


@pytest.fixture
def crashes(step):
    """crashes("trace", COMMAND...) gives the JSON line of each crash."""
    def run(how, *command, flags=(), **options):
        return lines_of(step("run", "--json", "--capture", how, *flags, "--", *command, **options))
    return run


def no_cores():
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))


def test_the_command_keeps_its_streams_and_its_status(step, capture, tmp_path):
    done = step("run", "--capture", capture, "sh", "-c", "cat; echo err >&2; exit 42", input="in\n", status=42)
    assert (done.stdout, done.stderr) == ("in\n", "err\n")
    assert list((tmp_path / "tmp").iterdir()) == []


def test_the_command_inherits_no_descriptor_and_no_blocked_signal(step, capture):
    script = ("sh", "-c", "ls /proc/$$/fd; exec grep SigBlk /proc/self/status")
    assert step("run", "--capture", capture, *script).stdout == lab.shell(*script)


def test_a_command_that_cannot_be_run_gives_the_status_of_a_shell(step, tmp_path):
    assert "cannot run no-such-test: No such file" in step("run", "--ignore-status", "no-such-test", status=127).stderr
    assert "Permission denied" in step("run", "--", tmp_path, status=126).stderr


def test_a_crash_is_explained_in_the_log_though_the_limit_was_0(step, capture, crash_program, tmp_path):
    done = step("run", "--capture", capture, "--", crash_program, "null_deref", status=139, preexec_fn=no_cores)
    assert done.stdout == "" and "null-deref: `pointer` was NULL in null_deref (crash.c:" in done.stderr
    assert "run_query at" in done.stderr
    (folder,) = (tmp_path / "tmp").iterdir()
    assert f"1 core is in {folder}" in done.stderr and list((tmp_path / "work").iterdir()) == []
    record = lab.analyze(folder)
    assert (record["label"], record["labels"]["ci"], record["time_from"]) == ("null-deref", "local", "sidecar")


def test_crashes_one_after_another_in_one_folder_are_all_kept(crashes, capture, crash_program):
    # The kernel's way needs a moment to open each core before the next replaces it.
    opened = "until ls -l /proc/$PPID/fd | grep -q '/work/core[^ ]*$'; do :; done" if capture == "kernel" else ":"
    script = f"for fault in null_deref failed_assert divide_by_zero; do $0 $fault; {opened}; done"
    found = crashes(capture, "sh", "-c", script, crash_program)
    assert [crash["label"] for crash in found] == ["null-deref", "assertion", "divide-error"]


def test_by_default_no_crash_is_lost_among_many_at_the_same_moment(crashes, tree):
    found = crashes("auto", tree, "burst", "24")
    assert len({crash["id"] for crash in found}) == 24 and {crash["label"] for crash in found} == {"null-deref"}


@pytest.mark.parametrize("scenario, stack, threads", [
    ("threads", ["fault", "culprit"], 8), ("main_thread_ends", ["fault", "outliver"], 1),
    ("thread_execs", ["fault", "main"], 1), ("daemon_crashes", ["fault", "daemon_crashes"], 1)])
def test_the_thread_that_crashed_is_found_wherever_it_is(crashes, capture, tree, scenario, stack, threads):
    (crash,) = crashes(capture, tree, scenario, flags=["--linger", "2m"], status=0 if "daemon" in scenario else 139)
    assert lab.functions(crash)[:2] == stack and crash["program"] == "tree"
    # The kernel can count a main thread that is still on its way out.
    assert crash["thread_count"] == threads or (scenario, crash["thread_count"]) == ("main_thread_ends", 2)


def test_a_traced_crash_gives_the_record_of_the_kernels_core(crashes, crash_program, core_of):
    lab.needs_kernel_cores()
    cases = [("null_return_slot", "nested"), ("slipped_rsp", "none"), ("recurse", "none"), ("double_free", "none"),
             ("killed", "none"), ("heap_call", "deferred"), ("shrunk_file", "none"), ("trap", "none")]
    found = crashes("trace", "sh", "-c", "".join(f"$0 {' '.join(case)}; " for case in cases) + ":", crash_program,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (8 << 20,) * 2))

    def essence(record):
        keys = ("label", "signature", "signal", "si_code", "message", "returned_from", "cpu_model", "problems")
        return [record[key] for key in keys], lab.functions(record)[:8], record["features"]["handler"]
    dumped = lab.analyze_all([core_of(*case) for case in cases])
    assert list(map(essence, found)) == list(map(essence, dumped))


def test_a_handled_fault_and_job_control_are_no_crashes(crashes, tree):
    assert crashes("trace", "sh", "-c", "$0 handled && $0 job_control", tree) == []


def test_tracing_catches_what_the_kernel_would_not_dump(crashes, tree):
    found = crashes("trace", "sh", "-c", "$0 forbids_cores; $0 sandboxed; cd /; env -i $0 fault; :", tree)
    assert [(crash["signal"], lab.functions(crash, "tree")[0]) for crash in found] == [
        ("SIGSEGV", "fault"), ("SIGSYS", "sandboxed"), ("SIGSEGV", "fault")]


def test_a_program_that_was_deleted_since_still_has_its_names(crashes, tree):
    (crash,) = crashes("trace", "sh", "-c", "cp $0 passing; ./passing fault; rm passing", tree)
    assert (crash["program"], lab.functions(crash)) == ("passing", ["fault", "main"])


def test_a_wrapper_that_repeats_its_childs_signal_is_no_second_crash(crashes, capture, crash_program):
    for fault, status in (("null_deref", 139), ("plain_abort", 134)):
        (crash,) = crashes(capture, "timeout", "99", crash_program, fault, status=status)
        assert crash["program"] == "crash"


def test_a_parent_that_aborts_after_its_child_is_a_second_crash(crashes, tree):
    assert [crash["label"] for crash in crashes("trace", tree, "both_abort", status=134)] == ["abort", "abort"]


def test_a_daemon_is_left_running_and_untraced(step, capture, tree, tmp_path):
    flag = tmp_path / "stop"
    try:
        pid = int(step("run", "--capture", capture, "--linger", "0", tree, "daemon_lives", flag).stdout)
        assert "TracerPid:\t0\n" in Path(f"/proc/{pid}/status").read_text()
    finally:
        flag.touch()
    eventually(lambda: not flag.exists())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1], ids=lambda number: number.name)
def test_signals_are_passed_on_and_earlier_crashes_still_reported(capture, tree, tmp_path, number):
    script = f"trap 'exit 9' {int(number)}; $0 fault; echo ready; while :; do sleep 0.02; done"
    words = lab.command("run", "--capture", capture, "--keep", "cores", "sh", "-c", script, tree)
    with subprocess.Popen(words, cwd=tmp_path, env=lab.environment(OUTSIDE_CI), text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(number)
        assert "null-deref: fault" in process.communicate(timeout=120)[1] and process.returncode == 9


def test_a_fatal_signal_without_a_core_is_reported(step, capture):
    done = step("run", "--capture", capture, "sh", "-c", "kill -KILL $$", status=137)
    assert "no core: SIGKILL killed" in done.stderr and "1 without a core" in done.stderr
    assert "SIGTERM ended the command" in step("run", "--capture", capture, "sh", "-c", "kill $$", status=143).stderr


def test_a_killed_descendant_is_named(step):
    done = step("run", "sh", "-c", "cp /bin/sh helper; ./helper -c 'kill -KILL $$'; :")
    assert "SIGKILL killed helper" in done.stderr


def test_the_kernels_way_says_why_there_was_no_core(crashes, tree):
    lab.needs_kernel_cores()
    (crash,) = crashes("kernel", tree, "forbids_cores", status=139)
    assert (crash["id"], crash["signal"], crash["program"]) == (None, "SIGSEGV", "tree") and "limit" in crash["no_core"]
    elsewhere = ("sh", "-c", "cd $TMPDIR; exec $0 fault", tree)
    assert "--cores-in" in crashes("kernel", *elsewhere, status=139)[0]["no_core"]
    assert crashes("kernel", *elsewhere, flags=["--cores-in", "../tmp"], status=139)[0]["label"] == "null-deref"


def test_the_kernels_way_takes_only_the_commands_own_cores(crashes, tree, core_of, tmp_path):
    lab.needs_kernel_cores()
    script = ("mkdir a b c d; cp $1 a/core; echo text > b/core; (cd c; EPICORE_RUN=other $0 fault); "
              "cd d; env -i $0 fault; :")
    (crash,) = crashes("kernel", "sh", "-c", script, tree, core_of("null_deref"), start_new_session=True)
    assert crash["program"] == "tree"
    assert sorted(core.parent.name for core in (tmp_path / "work").glob("*/core*")) == ["a", "b", "c"]


@pytest.mark.parametrize("pattern", ["crash", "* failed_assert", "assertion", "update_*", "*zero == 42*"])
def test_an_expected_crash_is_excused_and_its_core_dropped(crashes, crash_program, tree, tmp_path, pattern):
    found = crashes("trace", "sh", "-c", "$0 failed_assert; $1 fault; :", crash_program, tree,
                    flags=["--expect", pattern, "--expect", "tre", "--keep", "cores"])
    assert [(crash["gate"], crash["expected_by"]) for crash in found] == [("expected", pattern), (None, None)]
    assert [core.name.split(".")[1] for core in (tmp_path / "work" / "cores").iterdir()] == ["tree", "tree"]


def test_an_asan_failure_leaves_a_core(crashes, capture, asan_program):
    (crash,) = crashes(capture, asan_program, "overflow", status=134)
    assert crash["signature"].startswith("sanitizer: terminate_buffer") and "heap-buffer-overflow" in crash["message"]


def test_the_users_own_sanitizer_options_win(crashes, asan_program):
    own = {"ASAN_OPTIONS": "abort_on_error=0:exitcode=7"}
    assert crashes("trace", asan_program, "overflow", env=own, status=7) == []


def test_leak_sanitizer_works_under_the_tracer(step, asan_program):
    assert step("run", "--capture", "trace", asan_program, "clean").stderr == ""
    done = step("run", "--capture", "trace", asan_program, "leak", status=134)
    assert "LeakSanitizer: detected memory leaks" in done.stderr


def test_debuggers_work_under_the_tracer(step, crashes, tree):
    assert crashes("trace", tree, "debugs_child") == []
    assert [lab.functions(crash)[:2] for crash in crashes("trace", tree, "visited")] == [["fault", "visited"]]
    gdb = [lab.tool("gdb"), "-nx", "-batch", "-iex", "set auto-solib-add off", "-ex", "run", "--args", tree, "fault"]
    assert "received signal SIGSEGV" in step("run", "--capture", "trace", "--", *gdb).stdout


@pytest.mark.parametrize("pattern, traced", [("{}/%p/core", False), ("|/usr/share/apport/apport %p", True)])
def test_it_traces_only_where_the_kernels_cores_cannot_reach_it(tree, tmp_path, unshare, pattern, traced):
    """Only a private mount shows that pattern. The kernel's own is `core`, so the victim goes to the place."""
    lab.needs_kernel_cores()
    if [Path(f"/proc/sys/kernel/core_{name}").read_text() for name in ("pattern", "uses_pid")] != ["core\n", "0\n"]:
        pytest.skip("needs cores named 'core'")
    (tmp_path / "pattern").write_text(pattern.format(tmp_path) + "\n")
    script = "mkdir $$; cd $$; grep TracerPid /proc/$$/status; exec $0 fault"
    done = subprocess.run(
        [*unshare, "--mount", "sh", "-c", 'mount --bind pattern /proc/sys/kernel/core_pattern && exec "$@"', "sh",
         *lab.command("run", "--json", "--keep", "cores", "sh", "-c", script, tree)],
        cwd=tmp_path, env=lab.environment(OUTSIDE_CI), capture_output=True, text=True, timeout=120)
    assert done.returncode == 139 and lines_of(done)[0]["label"] == "null-deref", done.stderr
    assert ("TracerPid:\t0\n" not in done.stdout) == traced and list(tmp_path.glob("*/core")) == []


def test_a_sandbox_with_pids_of_its_own_is_followed_to_its_process_1(crashes, asan_program, crash_program, unshare):
    inside = [*unshare, "--pid", "--fork", "--kill-child", "--mount-proc"]
    (crash,) = crashes("trace", *inside, "sh", "-c", "$0 clean && exec $1 failed_assert none 3", asan_program,
                       crash_program, status=None)
    assert (crash["label"], crash["pid"], crash["thread_count"]) == ("assertion", 1, 3)


def confined(tree, call, *words, **options):
    env = lab.environment(OUTSIDE_CI | {"LSAN_OPTIONS": "detect_leaks=0"} if call == "ptrace" else OUTSIDE_CI)
    return subprocess.run([tree, "without", call, *lab.command("run", "--keep", "cores", *words)], env=env, text=True,
                          capture_output=True, timeout=120, **options)


def test_without_seccomp_leak_sanitizer_is_switched_off_and_that_is_said(tree, asan_program, tmp_path):
    done = confined(tree, "seccomp", "--capture", "trace", asan_program, "leak", cwd=tmp_path)
    assert done.returncode == 0 and "LeakSanitizer is off" in done.stderr


def test_without_ptrace_it_falls_back_on_the_kernel_or_says_that_it_cannot(tree, tmp_path):
    done = confined(tree, "ptrace", "--capture", "trace", "touch", "ran", cwd=tmp_path)
    assert done.returncode == 1 and "forbids tracing" in done.stderr and not (tmp_path / "ran").exists()
    lab.needs_kernel_cores()
    done = confined(tree, "ptrace", tree, "fault", cwd=tmp_path)
    assert done.returncode == 139 and "cores can be missed" in done.stderr and "null-deref: fault" in done.stderr


def test_an_ordinary_user_with_a_hard_limit_of_0_gets_cores_by_tracing(tree):
    def confine():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if os.getuid() == 0:
            os.setuid(NOBODY)

    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        for program in (lab.EPICORE, tree):
            shutil.copy(program, folder)

        def run(*words):
            return subprocess.run([f"./{lab.EPICORE.name}", "run", "--json", "--keep", "cores", *words], cwd=folder,
                                  env=lab.environment(OUTSIDE_CI), preexec_fn=confine, capture_output=True, text=True)
        whole, secret = lines_of(run("sh", "-c", "./tree debugs_child && ./tree fault; ./tree undumpable"))
        assert whole["label"] == "null-deref" and "not dumpable" in secret["no_core"]
        refused = run("--capture", "kernel", "true")
        assert refused.returncode == 1 and "--capture kernel: " in refused.stderr


def test_a_specimen_holds_no_environment_and_a_full_core_opens_in_gdb(crashes, tree):
    secret = {"DEPLOY_KEY": "hunter2-hunter2"}
    small = Path(crashes("trace", tree, "reserves_much", env=secret, status=139)[0]["source"])
    assert small.stat().st_size < 1 << 20 and b"hunter2" not in small.read_bytes() and small.stat().st_mode & 0o077 == 0
    heap, threads = [Path(crash["source"]) for crash in
                     crashes("trace", "sh", "-c", "$0 reserves_much; $0 threads; :", tree, flags=["--full"])]
    assert heap.stat().st_size > 64 << 30 and heap.stat().st_blocks * 512 < 64 << 20

    def gdb(core, command):
        return lab.shell("gdb", "-nx", "-batch", "-iex", "set auto-solib-add off", "-ex", command, tree, core)
    assert "deep in the heap" in gdb(heap, "print argument")
    heap.unlink()
    assert "8 " in gdb(threads, "info threads").splitlines()[-1]
    assert sum(len(group["tids"]) for group in lab.analyze(threads, "--all-threads")["threads"]) == 8


@pytest.mark.parametrize("flags, words", [
    (["--capture", "gdb"], "auto, kernel or trace"), (["--fail-on-new"], "needs --server"),
    (["--linger", "soon"], "duration"), (["--junit", "."], "not the name of a file"), (["--expect", ""], "a pattern"),
    (["--server", "leaf:80"], "http://"), (["--server", "http://127.0.0.1:9", "--baseline", "main"], "branch=main")])
def test_wrong_usage_is_refused_before_the_command_runs(step, tmp_path, flags, words):
    assert words in step("run", *flags, "touch", "ran", status=2).stderr and not (tmp_path / "work" / "ran").exists()
