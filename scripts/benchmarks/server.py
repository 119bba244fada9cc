"""A running `epicore serve`, and what a running process has cost so far."""

import contextlib
import http.client
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.harness import EPICORE


def mib(pid: int, field: str = "VmHWM") -> float:
    """A line of /proc/PID/status: by default, the peak of resident memory."""
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


class Server:
    """On a free port of loopback. As a context, it is stopped cleanly at the end."""

    def __init__(self, db: Path, environment: dict[str, str], *flags: object):
        self.db, self.environment, self.flags, self.port = db, environment, flags, 0
        self.start()

    def start(self) -> None:
        words = [EPICORE, "serve", "--db", self.db, "--listen", "127.0.0.1:0", "--json", *self.flags]
        self.process = subprocess.Popen([str(word) for word in words], env=self.environment, text=True,
                                        stdout=subprocess.PIPE)
        assert self.process.stdout
        with self.process.stdout as output:
            self.url = str(json.loads(output.readline())["url"])
        self.port = int(self.url.rpartition(":")[2])

    def kill(self, how: int = signal.SIGKILL) -> None:
        alive = self.process.poll() is None
        self.port = 0
        self.process.send_signal(how)
        self.process.wait()
        if not alive:
            raise RuntimeError("the service had died by itself")

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill(signal.SIGTERM)

    def connect(self) -> contextlib.closing[http.client.HTTPConnection]:
        return contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=600))

    def fetch(self, address: str, body: bytes | None = None, **headers: str) -> tuple[float, bytes]:
        """The seconds that a GET takes, or a POST of `body`, and the answer. A refusal ends the benchmark."""
        began = time.perf_counter()
        with self.connect() as connection:
            connection.request("GET" if body is None else "POST", address, body,
                               {name.replace("_", "-"): value for name, value in headers.items()})
            response = connection.getresponse()
            answer = response.read()
        if response.status not in (200, 303):
            sys.exit(f"{address} gave {response.status}: {answer[-300:]!r}")
        return time.perf_counter() - began, answer

    def send(self, address: str, value: object) -> tuple[float, bytes]:
        return self.fetch(address, json.dumps(value).encode())

    def await_rest(self) -> None:
        """Until its background work is done."""
        before = -1.0
        while self.cpu_seconds() - before > 0.05:
            before = self.cpu_seconds()
            time.sleep(2)

    def peak_mib(self) -> float:
        return mib(self.process.pid)

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
