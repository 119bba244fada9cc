"""`doctor`. The machine's own settings are never changed: a tree stands in for them."""

import resource
import subprocess
import sys

import host_trees
import lab
import pytest
from mock_server import dead_port
from service import READ, TOKENS, UPLOAD, Service

PATTERN = "proc/sys/kernel/core_pattern"
CAPTURE = "|/usr/bin/epicore capture --pid=%P --cpu=%C --time=%t --keep-free 0"
SYSTEMD = "|/lib/systemd/systemd-coredump %P %u %g %s %t %c %h"
APPORT = "|/usr/share/apport/apport -p%p -s%s -c%c -d%d -P%P -u%u -g%g -- %E"
DUMP_HANDLER = "|/var/mnt/core-dump-handler/cdc -c=%c -e=%e -p=%p -s=%s -t=%t -d=/cores -h=%h -E=%E"
APPORT_UNIT = {"etc/systemd/system/multi-user.target.wants/apport.service": ""}
APPORT_SCRIPT = {"etc/rc5.d/S01apport": "", "etc/default/apport": "# set this to 0 to disable\nenabled=1"}
COREDUMP_CONF = "etc/systemd/coredump.conf"


def systemd(version, gib=16):
    return {PATTERN: SYSTEMD, f"usr/lib/systemd/libsystemd-shared-{version}.so": "",
            "proc/meminfo": f"MemTotal:  {gib << 20} kB"}


def limits(core="unlimited", file="unlimited"):
    return {"proc/self/limits": f"Limit  Soft Limit  Hard Limit  Units\nMax file size  {file}  unlimited  bytes\n"
                                f"Max core file size  {core}  unlimited  bytes"}


@pytest.fixture
def healthy(tmp_path):
    handlers = dict.fromkeys(["usr/bin/epicore", "lib/systemd/systemd-coredump", "usr/share/apport/apport",
                              "var/mnt/core-dump-handler/cdc", "opt/handler"], "")
    root = host_trees.write(host_trees.gpu_node(tmp_path / "host"), handlers | limits() | {
        PATTERN: CAPTURE, "proc/sys/kernel/core_pipe_limit": 16, "proc/self/coredump_filter": "00000033",
        "var/crash/.keep": ""})
    for handler in handlers:
        (root / handler).chmod(0o755)
    return root


def ailments(*flags, db="none.db", **options):
    """What is not well, once the exit status has been checked against it."""
    found = [row for row in lab.rows("doctor", "--db", db, *flags, status=None, **options) if row["status"] != "ok"]
    lab.run("doctor", "--db", db, *flags, status=int(any(row["status"] == "problem" for row in found)), **options)
    assert all(row["cure"] for row in found)
    return [(row["check"], row["status"], f"{row['finding']}: {row['cure']}") for row in found
            if "MiB free" not in row["finding"]]


def test_a_healthy_host_has_nothing_to_mend(healthy):
    assert ailments("--root", healthy) == []
    host_trees.write(healthy, limits(core=0))
    assert ailments("--root", healthy) == [], "the kernel does not hold a pipe to the limit"
    host_trees.write(healthy, limits() | {PATTERN: "/var/crash/core.%I"})
    assert ailments("--root", healthy) == []


@pytest.mark.parametrize("files, check, status, said", [
    ({PATTERN: ""}, "core-pattern", "problem", "no core is written"),
    ({PATTERN: "|/bin/false"}, "core-pattern", "problem", "throws them away"),
    ({PATTERN: "|/opt/gone %p"}, "core-pattern", "problem", "/opt/gone"),
    ({PATTERN: "/cores/%e.%p"}, "core-pattern", "problem", "make /cores/"),
    ({PATTERN: "/var/crash/core"}, "core-pattern", "warning", "overwrites"),
    ({PATTERN: "/var/crash/100%%pure"}, "core-pattern", "warning", "overwrites"),
    ({PATTERN: "core.%p"}, "core-pattern", "warning", "working folder"),
    ({PATTERN: "|/usr/share/apport/apport -p%p"}, "core-pattern", "warning", "from packages"),
    ({PATTERN: CAPTURE.replace("%P", "%p")}, "core-pattern", "warning", "--pid=%P"),
    ({PATTERN: CAPTURE.ljust(127, "0")}, "core-pattern", "warning", "may have cut"),
    ({"proc/sys/kernel/core_pipe_limit": 0}, "core-pattern", "warning", "core_pipe_limit=16"),
    ({"var/lib/epicore/cores/capture.log": "no room"}, "core-pattern", "note", "capture.log"),
    ({PATTERN: SYSTEMD, "etc/systemd/coredump.conf": "#Storage=journal\nStorage=external",
      "etc/systemd/coredump.conf.d/off.conf": "Storage = none"}, "core-pattern", "problem", "Storage=none"),
    ({PATTERN: SYSTEMD, "etc/systemd/coredump.conf.d/10-site.conf": "Storage=external",
      "usr/lib/systemd/coredump.conf.d/10-site.conf": "ExternalSizeMax=0",
      "usr/lib/systemd/coredump.conf.d/50-vendor.conf": "Storage=journal"},
     "core-pattern", "problem", "Storage=external in /etc/systemd/coredump.conf.d/50-vendor.conf"),
    ({PATTERN: SYSTEMD} | limits(core=0), "core-limit", "problem", "LimitCORE"),
    (APPORT_UNIT, "core-pattern", "warning", "apport.service takes"),
    (APPORT_SCRIPT, "core-pattern", "warning", "systemctl mask --now apport.service"),
    ({PATTERN: APPORT} | APPORT_UNIT | limits(core=0), "core-pattern", "warning", "from packages"),
    ({PATTERN: DUMP_HANDLER} | limits(core=0), "core-pattern", "note", "piped to"),
    ({"usr/lib/sysctl.d/50-coredump.conf": f"kernel.core_pattern={SYSTEMD}"}, "core-pattern", "warning", "next boot"),
    (systemd(255) | {COREDUMP_CONF: "ProcessSizeMax=1G"}, "core-pattern", "warning", "set ProcessSizeMax=16G"),
    (systemd(255) | {COREDUMP_CONF: "ExternalSizeMax=8G"}, "core-pattern", "warning", "ExternalSizeMax is 8"),
    (systemd(255) | {COREDUMP_CONF: "ExternalSizeMax=0"}, "core-pattern", "problem", "writes no files"),
    (systemd(249) | {COREDUMP_CONF: "ProcessSizeMax=64G"}, "core-pattern", "warning", "GiB by default"),
    (systemd(255, 64) | {COREDUMP_CONF: "ProcessSizeMax=64G"}, "core-pattern", "warning", "ExternalSizeMax=64G"),
    ({PATTERN: SYSTEMD, COREDUMP_CONF: "#ExternalSizeMax=2G"}, "core-pattern", "warning", "GiB by default"),
    (limits(core=1), "core-limit", "problem", "is 1"),
    ({PATTERN: "/var/crash/%p"} | limits(core=1 << 20), "core-limit", "warning", "1024 KiB"),
    ({PATTERN: "/var/crash/%p"} | limits(file=1 << 20), "core-limit", "warning", "ulimit -f"),
    ({"proc/self/coredump_filter": "00000032"}, "core-contents", "problem", "stacks"),
    ({"proc/self/coredump_filter": "00000023"}, "core-contents", "warning", "build ids"),
    ({f"proc/pressure/{name}": "" for name in ("cpu", "memory", "io", "irq")}, "pressure", "warning", "psi=1"),
    ({"proc/sys/kernel/hostname": "3f2a9c41d07b"}, "host-name", "warning", "--host")])
def test_each_fault_is_named_alone_with_its_cure(healthy, files, check, status, said):
    ((*found, text),) = ailments("--root", host_trees.write(healthy, files))
    assert found == [check, status] and said in text


@pytest.mark.parametrize("files", [
    systemd(252) | {COREDUMP_CONF: "#ProcessSizeMax=2G\n#ExternalSizeMax=2G"},
    systemd(245, 512) | {COREDUMP_CONF: "ProcessSizeMax=1T\nExternalSizeMax=infinity"},
    APPORT_SCRIPT | {"etc/default/apport": "enabled=0"},
    {"usr/lib/sysctl.d/50-coredump.conf": f"kernel.core_pattern={SYSTEMD}",
     "etc/sysctl.d/60-epicore.conf": f"kernel.core_pattern = {CAPTURE}"}])
def test_settings_that_lose_no_core_are_not_faulted(healthy, files):
    assert ailments("--root", host_trees.write(healthy, files)) == []


def test_a_masked_apport_is_harmless(healthy):
    host_trees.write(healthy, APPORT_UNIT | APPORT_SCRIPT)
    (healthy / "etc/systemd/system/apport.service").symlink_to("/dev/null")
    assert ailments("--root", healthy) == []


def test_an_unknown_handler_that_is_told_the_limit_may_heed_it(healthy):
    found = ailments("--root", host_trees.write(healthy, {PATTERN: "|/opt/handler %c"} | limits(core=0)))
    assert [(check, status) for check, status, _ in found] == [("core-pattern", "note"), ("core-limit", "warning")]


def test_the_limits_of_a_real_process_are_read(healthy):
    host_trees.write(healthy, {PATTERN: "/var/crash/%p"})
    script = ("import ctypes, os; os.getuid() or os.setuid(65534); PR_SET_DUMPABLE = 4;"
              "ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0); print(flush=True); input()")
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0))) as process:
        process.stdout.readline()
        (healthy / f"proc/{process.pid}").symlink_to(f"/proc/{process.pid}")
        found = {(check, status) for check, status, _ in ailments("--root", healthy, "--pid", process.pid)}
        process.kill()
    assert found >= {("core-limit", "problem"), ("dumpable", "problem")}
    assert "no process" in lab.run("doctor", "--root", healthy, "--pid", process.pid, status=1).stderr


def test_programs_and_stored_crashes_are_checked_for_symbols(healthy, orphan_core, crash_program, tmp_path, db):
    stripped = tmp_path / "leaf"
    stripped.write_bytes(orphan_core.stripped)
    plain = lab.build("waits.c", tmp_path / "plain", "gcc -Wl,--build-id=none")
    assert ailments("--root", healthy, crash_program, stripped, "--symbols", orphan_core.symbols) == []
    lab.run("ingest", orphan_core.path, "--db", db)
    found = ailments("--root", healthy, stripped, plain, __file__, db=db)
    expected = [("problem", "is stripped"), ("warning", "--build-id"), ("warning", "no debug info"),
                ("problem", "not a 64-bit ELF"), ("warning", "most of all leaf")]
    assert [(status, said in text) for (_, status, text), (_, said) in zip(found, expected, strict=True)] == [
        (status, True) for status, _ in expected]


def test_the_way_to_the_service_and_the_collector_is_tried(healthy, db):
    with Service(db, env=TOKENS) as service:
        assert ailments("--root", healthy, "--server", service.url, env={"EPICORE_TOKEN": UPLOAD}) == []
        ((check, status, text),) = ailments("--root", healthy, "--server", service.url, env={"EPICORE_TOKEN": READ})
        assert (check, status) == ("server", "problem") and "upload token" in text and READ not in text
    with dead_port() as port:
        url = f"http://127.0.0.1:{port}"
        found = ailments("--root", healthy, env={"EPICORE_SERVER": url, "OTEL_EXPORTER_OTLP_ENDPOINT": url})
    assert [(check, status, url in text) for check, status, text in found] == [("server", "problem", True),
                                                                               ("traces", "warning", True)]


def test_this_machine_gets_every_check(tmp_path):
    checks = {row["check"] for row in lab.rows("doctor", status=None, cwd=tmp_path)}
    assert checks >= {"core-pattern", "core-limit", "core-contents", "pressure", "network"}
    assert list(tmp_path.iterdir()) == []
