"""Real nats-server processes on loopback, as scripts/setup/nats provides them. The tests use this too."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import Any, Optional

UNPACKED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "epicore-test" / "nats" / "usr"


def program() -> Optional[str]:
    return shutil.which("nats-server", path=f"{os.environ['PATH']}:/usr/sbin:{UNPACKED}/sbin:{UNPACKED}/bin")


class Cluster:
    """`settings` go into each node's configuration. One node is a server with no cluster."""

    def __init__(self, folder: Path, size: int = 3, settings: str = "", jetstream: Optional[str] = ""):
        self.folder, self.holders = folder, [self.hold_port() for _ in range(2 * size)]
        ports = [holder.getsockname()[1] for holder in self.holders]
        self.ports, routes = ports[:size], [f"nats://127.0.0.1:{port}" for port in ports[size:]]
        self.url = ",".join(f"nats://127.0.0.1:{port}" for port in self.ports)
        self.nodes: dict[int, subprocess.Popen[bytes]] = {}
        folder.mkdir(parents=True, exist_ok=True)
        for node, port in enumerate(self.ports):
            lines = [f'server_name: "n{node}"', f'listen: "127.0.0.1:{port}"', settings]
            if jetstream is not None:
                lines.append(f'jetstream {{ store_dir: "{folder}/{node}", {jetstream} }}')
            if size > 1:
                lines.append(f'cluster {{ name: lab, listen: "127.0.0.1:{ports[size + node]}", '
                             f'routes: {json.dumps(routes)} }}')
            (folder / f"{node}.conf").write_text("\n".join(lines))

    @staticmethod
    def hold_port() -> socket.socket:
        """The nodes must know each other's ports beforehand. While this socket is bound but does not listen, the
        kernel gives its port to nobody else, and a server may still bind it."""
        holder = socket.socket()
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder

    def start(self, node: int) -> None:
        log = self.folder / f"{node}.log"
        with log.open("w") as out:
            self.nodes[node] = subprocess.Popen([str(program()), "-c", self.folder / f"{node}.conf"], stderr=out)
        deadline = time.monotonic() + 60
        while "Server is ready" not in log.read_text():
            assert self.nodes[node].poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.01)

    def kill(self, node: int) -> None:
        self.nodes[node].kill()
        self.nodes.pop(node).wait()

    def __enter__(self) -> "Cluster":
        with contextlib.ExitStack() as undo:
            undo.push(self)
            for node in range(len(self.ports)):
                self.start(node)
            undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        for node in list(self.nodes):
            self.kill(node)
        for holder in self.holders:
            holder.close()

    def request(self, subject: str, body: bytes = b"") -> Any:
        """JetStream's answer, however often it must be asked while the cluster has no leader."""
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            address = "127.0.0.1", self.ports[min(self.nodes)]
            with contextlib.suppress(OSError), socket.create_connection(address, timeout=2) as link:
                inbox = f"answer.{os.urandom(8).hex()}"
                link.sendall(f'CONNECT {{"verbose":false}}\r\nSUB {inbox} 1\r\nPUB {subject} {inbox} {len(body)}\r\n'
                             .encode() + body + b"\r\n")
                with link.makefile("rb") as lines:
                    head = next(line for line in lines if line.startswith(b"MSG "))
                    answer = json.loads(lines.read(int(head.split()[-1])))
                if answer.get("error", {}).get("code") != 503:
                    return answer
            time.sleep(0.05)
        raise TimeoutError(subject)

    def messages(self, queue: str) -> int:
        return int(self.request(f"$JS.API.STREAM.INFO.{queue}")["state"]["messages"])
