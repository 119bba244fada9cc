"""What the manual's examples name: files, a database, and a server on loopback for each host and bucket.

An example can reach nothing else. One that names another host or an absolute path is refused, its PATH has only TOOLS,
and its proxy is a port on which nothing listens.
"""

import contextlib
import os
import re
import shutil
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import lab
from blob_servers import Azurite, Minio
from ci_jobs import OUTSIDE_CI
from history import MEMORY
from mock_server import MockServer
from packing import column, put, variant
from prometheus_server import prometheus_with
from queues import nats_cluster, nats_servers
from service import TOKENS, Service

# The fixture that stands for each.
PLACES = {"http://127.0.0.1:8080": "service_address", "https://epicore.example": "service_address",
          "https://epicore.example:8443": "service_address", "s3://cores": "s3_bucket", "az://cores": "azure_buckets",
          "az://symbols": "azure_buckets", "nats://nats:4222": "nats_server", "http://collector:4318": "collector",
          "http://prometheus:9090": "prometheus"}
URL = re.compile(r"""(\w+://)([^\s/@'"]*@)?([^\s/'"]*)""")
LISTEN = re.compile(r" --listen \S+")
MOVED_PATH = re.compile(r"(?<= )/(?=var/|mnt/)")
ELSEWHERE = re.compile(r"""[\w\]]:\d{2,5}\b|\b\d+(\.\d+){3}\b|\blocalhost\b|\w\.(com|org|net|io|example)\b"""
                       r"""|(?<![^\s=<>'"])[/~]|\.\./|--(server|queue|prometheus|webhook)[ =](?!URL)"""
                       r"""|epicore capture(?!.* --dir )""")
TOOLS = ["cmake", "ctest", "curl", "debuginfod-find", "env", "gdb", "jq", "ninja", "openssl", "tee"]
CRASH_ID, CRASH_TIME = "3f2a9c41", int(time.time()) - 2 * 86400


def places_in(commands):
    """The fixtures that some commands need. It refuses those that could reach anything else."""
    named = {scheme + host for scheme, _, host in URL.findall(commands)}
    assert named <= set(PLACES), f"no server of the test's stands for {named - set(PLACES)}"
    stray = ELSEWHERE.search(MOVED_PATH.sub("", LISTEN.sub("", URL.sub("URL", commands))))
    assert not stray, f"'{stray[0]}' may lead outside the test: {commands}"
    return {PLACES[place] for place in named}


class Workshop:
    def __init__(self, request, demo, folder):
        self.fixture, self.demo, self.folder = request.getfixturevalue, demo, folder
        shutil.copytree(demo.folder, folder, symlinks=True)

    @contextlib.contextmanager
    def serving(self, commands):
        """Starts what the commands name, but for a service that they start themselves, and gives their variables."""
        places = places_in(commands)
        with contextlib.ExitStack() as stack:
            dead_end = stack.enter_context(nats_cluster.Cluster.hold_port()).getsockname()[1]
            env = OUTSIDE_CI | {"PATH": self.folder / "bin", "HOME": self.folder, "CURL_HOME": self.folder,
                                "XDG_CACHE_HOME": self.folder / ".cache", "CMAKE_GENERATOR": "Ninja",
                                "all_proxy": f"http://127.0.0.1:{dead_end}", "no_proxy": "127.0.0.1"}
            for place in places:
                env |= self.fixture(place).env
            if "service_address" in places and "epicore serve" not in commands:
                service = Service(self.folder / "epicore.db", env=TOKENS)
                service.port = self.fixture("service_address").port
                stack.enter_context(service)
                env |= TOKENS
            yield lab.environment(env)

    def with_real_crash(self, text):
        return text.replace(CRASH_ID, self.demo.crash_id)

    def localized(self, command):
        """The command with the test's addresses, folders and crash in place of the manual's."""
        def address(found):
            url = self.fixture(PLACES[found[1] + found[3]]).url
            return url.replace("://", f"://{found[2] or ''}") if url else found[0]

        command = self.with_real_crash(MOVED_PATH.sub("./", URL.sub(address, command)))
        listen = f"epicore serve --listen 127.0.0.1:{self.fixture('service_address').port}"
        return LISTEN.sub("", command).replace("epicore serve", listen)


def core_like(db, signature):
    return Path(column(db, f"SELECT source FROM crashes WHERE signature GLOB '{signature}' ORDER BY time")[0])


def make_database(made, db):
    """The demo's, with one more crash: on node-7, whose counters only Prometheus has, and one that gdb can read."""
    lab.run("import", "hosts", made / "hosts.csv", "--db", db)
    lab.run("import", "samples", made / "samples.jsonl", "--db", db)
    lab.run("ingest", made / "cores", "--db", db)
    extra = put(made / "extra", variant(core_like(db, "null-deref: leaf::DocumentTree::runQuery*"), 0))
    lab.run("ingest", extra, "--host", "node-7", "--time", CRASH_TIME, "--db", db)


def make_files(folder, core, crash_program):
    lab.shell("strip", "-o", "leaf", "releases/leaf", cwd=folder)
    put(folder / "core.4711", variant(core, 1))
    for number in range(3):
        put(folder / "var" / "crash" / f"core.{number}", variant(core, 10 + number))
    put(folder / "var" / "crash" / "notes.txt", "no core")
    (folder / "mnt" / "backup").mkdir(parents=True)
    put(folder / "inventory.csv", "host,cpus\nnode-7,64\n")
    test = f"add_test(crashes {crash_program} null_deref)\n"
    put(folder / "CTestTestfile.cmake", test)
    put(folder / "CMakeLists.txt", f"cmake_minimum_required(VERSION 3.16)\nproject(p NONE)\nenable_testing()\n{test}")
    put(folder / ".curlrc", "silent\nshow-error\nfail-with-body\n")
    lab.shell("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=epicore.example",
              "-keyout", "tls.key", "-out", "tls.crt", cwd=folder)
    put(folder / "bin" / "buildkite-agent", "#!/bin/sh\nexec tee\n").chmod(0o755)
    for name, path in {"epicore": lab.EPICORE, **{name: lab.tool(name) for name in TOOLS}}.items():
        (folder / "bin" / name).symlink_to(path)


@pytest.fixture(scope="module")
def demo(tmp_path_factory, crash_program):
    """The folder that each page starts from. The binary of its cores is no longer where it ran, but in releases/."""
    if os.uname().machine != "x86_64":
        pytest.skip("the demo's faults are those of x86-64")
    made, folder = tmp_path_factory.mktemp("demo"), tmp_path_factory.mktemp("workshop")
    lab.shell(sys.executable, "-m", "demo", made, "--scale", 0.05,
              env=os.environ | {"PYTHONPATH": str(lab.ROOT / "scripts"), "EPICORE": str(lab.EPICORE)})
    db = folder / "epicore.db"
    make_database(made, db)
    core, (crash_id,) = core_like(db, "return-to-null*"), column(db, "SELECT id FROM crashes WHERE host = 'node-7'")
    build_id = lab.analyze(core)["build_id"]
    (folder / "releases").mkdir()
    binary = (made / "leaf").rename(folder / "releases" / "leaf")
    make_files(folder, core, crash_program)
    return SimpleNamespace(folder=folder, core=core, crash_id=crash_id, binary=binary, build_id=build_id)


def place(url=None, env=None, **more):
    """A server: the URL that replaces the manual's, or the variables that lead to it."""
    return SimpleNamespace(url=url, env=env or {}, **more)


@pytest.fixture
def service_address():
    with nats_cluster.Cluster.hold_port() as holder:
        port = holder.getsockname()[1]
        yield place(f"http://127.0.0.1:{port}", port=port)


@pytest.fixture(scope="module")
def s3_bucket(tmp_path_factory, demo):
    server, when = Minio(), time.strftime("%Y-%m-%dT%H-%M-%SZ", time.gmtime(CRASH_TIME))
    with server.run(tmp_path_factory.mktemp("minio")):
        server.create("cores")
        for number in range(3):
            server.put(f"cores/eu/node-{number}/leaf-0/{when}/core", variant(demo.core, 20 + number))
        yield place(env=server.env)


@pytest.fixture(scope="module")
def azure_buckets(tmp_path_factory, demo):
    server = Azurite()
    with server.run(tmp_path_factory.mktemp("azurite")):
        for path, data in {"cores/core": variant(demo.core, 30),
                           f"symbols/{demo.build_id}": demo.binary.read_bytes()}.items():
            server.create(path.split("/")[0])
            server.put(path, data)
        yield place(env=server.env)


@pytest.fixture
def nats_server(tmp_path):
    with nats_servers(tmp_path / "nats") as server:
        yield place(server.url)


@pytest.fixture
def prometheus(tmp_path_factory):
    points = [(f'{MEMORY}{{instance="node-7:9100"}}', minute, CRASH_TIME + 60 * minute - 1800) for minute in range(60)]
    with prometheus_with(tmp_path_factory.mktemp("prometheus"), points) as url:
        yield place(url)


@pytest.fixture
def collector():
    with MockServer() as server:
        server.fault = lambda handler: handler.answer(200, "{}")
        yield place(server.url)
