"""ranged reads from a bucket that adds 20 ms to each request"""

import asyncio
import contextlib
import re
import threading
from pathlib import Path

from benchmarks import victims
from benchmarks.harness import Bench

COUNT, DELAY = 1000, 0.020


class SlowBucket:
    """As much of S3 as ingest uses, over a folder, on loopback."""

    def __init__(self, folder: Path):
        self.folder, self.requests, self.bytes, self.connections = folder, 0, 0, 0
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self.serve, "127.0.0.1", 0, backlog=1024))
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    def answer(self, request: str) -> tuple[str, bytes]:
        target = request.split()[1]
        asked = re.search(r"bytes=(\d+)-(\d+)", request)
        if not asked:
            files = self.folder.glob(f"{target.partition('?')[0].strip('/')}/*")
            keys = "".join(f"<Contents><Key>{f.name}</Key><Size>{f.stat().st_size}</Size></Contents>" for f in files)
            return "200 OK", f"<ListBucketResult>{keys}</ListBucketResult>".encode()
        with (self.folder / target.strip("/")).open("rb") as file:
            size, first = file.seek(0, 2), file.seek(int(asked[1]))
            body = file.read(int(asked[2]) + 1 - first)
        self.requests += 1
        self.bytes += len(body)
        return f'206 Partial\r\nETag: "1"\r\nContent-Range: bytes {first}-{first + len(body) - 1}/{size}', body

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.connections += 1
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError), contextlib.closing(writer):
            while request := await reader.readuntil(b"\r\n\r\n"):
                await asyncio.sleep(DELAY)
                head, body = self.answer(request.decode())
                writer.write(f"HTTP/1.1 {head}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)


def ingest(bench: Bench, name: str, count: int, check: str = victims.WITH_LINES) -> tuple[float, SlowBucket]:
    bucket, db = SlowBucket(bench.scratch), bench.scratch / f"{name}.db"
    bench.environment = {key: value for key, value in bench.environment.items() if not key.startswith("AWS_")} | {
        "AWS_ENDPOINT_URL": bucket.url, "AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret"}
    cost = bench.epicore("ingest", f"s3://{name}", "--jobs", 1, "--db", db)
    bench.expect(db, check, count)
    return cost.seconds, bucket


def traffic(bench: Bench, core: Path, check: str = victims.WITH_LINES) -> str:
    """What is read of a core that is alone in its folder."""
    with core.open("rb") as file:
        notes = int.from_bytes(file.read(104)[96:], "little")
    bucket = ingest(bench, core.parent.name, 1, check)[1]
    return f"{bucket.bytes >> 10} KiB in {bucket.requests} requests; its notes are {notes >> 10} KiB"


def run(bench: Bench) -> None:
    binary = victims.build(bench.scratch / "crash")
    victims.population(bench.scratch / "small", binary, COUNT)
    seconds, bucket = ingest(bench, "small", COUNT)
    bench.figure(f"{COUNT} cores, one job", f"{COUNT / seconds:.0f} a second over {bucket.connections} connections; "
                 f"{bucket.bytes / COUNT / 1024:.0f} KiB in {bucket.requests / COUNT:.1f} requests each")
    for name, threads, heap_mib in (("large", 1, 1024), ("threads", 500, 64)):
        core = victims.dump(bench.scratch / name / "core", binary, "slipped_rsp", "nested", threads, heap_mib)
        bench.figure(f"a core of {core.stat().st_size >> 20} MiB, threads: {threads}", traffic(bench, core))
        core.unlink()
