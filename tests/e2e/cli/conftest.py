"""A folder with a database and an input of each kind, in which every use of commands.py is right."""

import functools
import os
import shutil
import subprocess

import pytest

import host_trees
import lab
from commands import CRASH, spelled
from mock_server import dead_port
from records import ago, column, crash, load


class Desk:
    def __init__(self, folder, cluster, port):
        self.folder, self.db = folder, folder / "epicore.db"
        self.names = {"cluster": cluster, "server": f"http://127.0.0.1:{port}", "queue": f"nats://127.0.0.1:{port}"}

    def run(self, *words, **options):
        return lab.run(*words, cwd=self.folder, **options)

    def use(self, use, more="", **options):
        with open(self.folder / "core", "rb") as core:
            return self.run(*spelled(use, more, **self.names), stdin=core, **options)

    def redirect(self, use, redirection, more=""):
        """Runs it with a shell's redirection."""
        words = ["sh", "-c", f'exec "$@" <core {redirection}', "sh", *lab.command(*spelled(use, more, **self.names))]
        return subprocess.run(words, cwd=self.folder, env=lab.environment(), capture_output=True, text=True,
                              timeout=120)

    def files(self):
        return sorted(os.listdir(self.folder))


@functools.cache
def furnish(folder, core, program):
    folder.mkdir()
    shutil.copy(core, folder / "core")
    shutil.copy(program, folder / "program")
    host_trees.gpu_node(folder / "host")
    load(folder / "epicore.db", [crash(n, host=f"web-{n % 3}", time=ago(hours=2, seconds=n),
                                       labels={"release": f"1.{n % 2}"}) for n in range(1001)])
    (cluster,) = column(folder / "epicore.db", "SELECT id FROM clusters")
    lab.run("triage", cluster, "--note", "to be undone", "--db", folder / "epicore.db")
    lab.write_lines(folder / "crashes.jsonl", [crash("another")])
    lab.write_lines(folder / "samples.jsonl", [{"host": "web-1", "time": ago(hours=1), "metrics": {"load": 1}}])
    (folder / "hosts.csv").write_text("host\nweb-1\nweb-2\n")
    (folder / "metadata.csv").write_text(f"id,host\n{CRASH},web-9\n")
    (folder / "profile.folded").write_text("server;main;parse 3\n")
    return folder, cluster


@pytest.fixture
def desk(tmp_path, tmp_path_factory, small_core, crash_program):
    """Its server and its queue refuse connections."""
    model, cluster = furnish(tmp_path_factory.getbasetemp() / "desk", small_core.path, crash_program)
    with dead_port() as port:
        yield Desk(shutil.copytree(model, tmp_path / "desk", symlinks=True), cluster, port)
