"""A real `epicore serve` on loopback, and a client for it."""

import http.client
import json
import select
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import lab
import pytest
from packing import eventually

TOKENS = {"EPICORE_TOKEN": "full-0123456789abcdef", "EPICORE_READ_TOKEN": "read-0123456789abcdef",
          "EPICORE_UPLOAD_TOKEN": "upload-0123456789abcdef"}
FULL, READ, UPLOAD = TOKENS.values()
OWN = object()


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


class Service:
    """`with Service(db, "--redact", env=TOKENS) as service:`. At the end it must stop cleanly on SIGTERM."""

    def __init__(self, db, *flags, env=None, tls=None, under=(), **options):
        self.db, self.flags, self.env, self.tls, self.options = Path(db), flags, env or {}, tls, options
        self.under = [str(word) for word in under]  # a program that becomes the service
        self.token = self.env.get("EPICORE_TOKEN")
        self.port, self.url, self.process = 0, None, None
        self.stderr = tempfile.TemporaryFile("a+", errors="replace")

    def start(self):
        """The first time on a free port, and then on the same one."""
        words = lab.command("serve", "--db", self.db, "--json", "--listen", f"127.0.0.1:{self.port}",
                            "--refresh", "0.1", *self.flags)

        def listens():
            self.process = subprocess.Popen(self.under + words, stdout=subprocess.PIPE, stderr=self.stderr,
                                            stdin=subprocess.DEVNULL, env=lab.environment(self.env), **self.options)
            with self.process.stdout as output:
                line = select.select([output], [], [], 120)[0] and output.readline()
            if not line:
                self.kill()
                # A client's socket can hold the port for a moment.
                assert self.port and "Address already in use" in self.log.splitlines()[-1], self.log
            return line

        self.url = json.loads(eventually(listens))["url"]
        self.port = urlsplit(self.url).port
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        if self.process.returncode is None:
            self.process.send_signal(signal.SIGTERM)
            try:
                assert self.process.wait(120) == 0, self.log
            finally:
                self.kill()

    @property
    def log(self):
        self.stderr.seek(0)
        return self.stderr.read()

    @property
    def spooled(self):
        return list(Path(f"{self.db}.spool").glob("upload-*"))

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        with self.stderr:
            self.stop()

    def connect(self):
        if self.tls:
            return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=120, context=self.tls)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def request(self, method, path, body=None, token=OWN, headers=None):
        """`body` is bytes, text, a Path, or a dict or a list to send as JSON. `token=None` sends none."""
        token = self.token if token is OWN else token
        body = json.dumps(body) if isinstance(body, (dict, list)) else body
        body = body.read_bytes() if isinstance(body, Path) else body
        connection = self.connect()
        try:
            connection.request(method, path, body.encode() if isinstance(body, str) else body,
                               ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def api(self, method, path, body=None, status=200, **options):
        """The JSON of a route under /api/v1, whose status is checked."""
        reply = self.request(method, "/api/v1" + path, body, **options)
        assert reply.status == status, reply.text
        return reply.json

    def sql(self, query, **options):
        return self.api("POST", "/sql", query, **options)["rows"]

    def curl(self, path, *options, **run_options):
        header = ["-H", f"Authorization: Bearer {self.token}"] if self.token else []
        return lab.shell("curl", "-qsS", "--fail-with-body", *header, *options, self.url + path, env=lab.environment(),
                         **run_options)

    def get(self, path, **options):
        return self.api("GET", path, **options)


@pytest.fixture
def service(tmp_path):
    """One with no token and an empty database."""
    with Service(tmp_path / "service.db") as started:
        yield started
