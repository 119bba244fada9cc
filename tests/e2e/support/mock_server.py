"""A web server and S3 bucket on loopback, for the faults that the real servers will not produce."""

import collections
import contextlib
import hashlib
import re
import socket
import ssl
import struct
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

import lab

BUCKET = "bucket"
Request = collections.namedtuple("Request", "method key query headers body connection")


@contextlib.contextmanager
def dead_port(listens=False):
    """A port that refuses connections, or takes them and says nothing. Nobody else can have it meanwhile."""
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listens:
            dead.listen()
        yield dead.getsockname()[1]


def certificate(folder, name="IP:127.0.0.1"):
    """The files of a new self-signed certificate and of its key."""
    folder.mkdir(exist_ok=True)
    public, key = folder / "certificate.pem", folder / "key.pem"
    lab.shell("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", 2,
              "-subj", f"/CN={name.partition(':')[2]}", "-addext", f"subjectAltName={name}", "-out", public,
              "-keyout", key)
    return public, key


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        self.raw_body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = self.raw_body.decode(errors="surrogateescape")
        key = unquote(url.path).removeprefix(f"/{BUCKET}").removeprefix("/")
        self.seen = Request(self.command, key, dict(parse_qsl(url.query)), self.headers, body, self.client_address)
        self.server.requests.append(self.seen)
        self.cut_after = None
        if not (self.server.fault and self.server.fault(self)):
            self.list_objects() if "list-type" in self.seen.query else self.send_object()

    do_CONNECT = do_POST = do_PUT = do_DELETE = do_GET

    def answer(self, status, body=b"", **headers):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.server.bytes_sent += len(body[:self.cut_after])
        self.wfile.write(body[:self.cut_after])
        if self.cut_after is not None and self.cut_after < len(body):
            self.close_connection = True
        return True

    def refuse(self, status, code, **headers):
        return self.answer(status, f"<Error><Code>{code}</Code><Message>{escape(str(self.headers))}</Message></Error>",
                           **headers)

    def relay(self, service, body=None):
        reply = service.request(self.command, self.path, body or self.raw_body)
        return self.answer(reply.status, reply.body)

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True
        return True

    def stall(self):
        self.server.closing.wait()
        self.close_connection = True
        return True

    def send_object(self):
        data = self.server.objects.get(self.seen.key)
        if data is None:
            return self.refuse(404, "NoSuchKey")
        headers = {"ETag": self.server.etag(data)} if self.server.etags else {}
        if self.headers.get("If-Match", headers.get("ETag")) != headers.get("ETag"):
            return self.refuse(412, "PreconditionFailed")
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if not asked or not self.server.ranges:
            return self.answer(200, data, **headers)
        first, last = int(asked[1]), min(int(asked[2] or len(data)), len(data) - 1)
        if first > last:
            return self.answer(416, Content_Range=f"bytes */{len(data)}")
        last = min(last, first + self.server.longest_range - 1)
        return self.answer(206, data[first:last + 1], Content_Range=f"bytes {first}-{last}/{len(data)}", **headers)

    def list_objects(self):
        """Two keys a page, with an empty page after each."""
        keys = sorted(key for key in self.server.objects if key.startswith(self.seen.query.get("prefix", "")))
        page = int(self.seen.query.get("continuation-token", "0 +==").split()[0])
        contents = "".join(
            f"<Contents><Key>{escape(key)}</Key><Size>{len(self.server.objects[key])}</Size>"
            f"<ETag>{escape(self.server.etag(self.server.objects[key]))}</ETag>"
            "<LastModified>2026-03-01T10:00:00.000Z</LastModified></Contents>"
            for key in ([] if page % 2 else keys[page:page + 2]))
        more = f"<IsTruncated>true</IsTruncated><NextContinuationToken>{page + 1} +==</NextContinuationToken>"
        return self.answer(200, f"<ListBucketResult>{contents}{more * (page < len(keys) - 1)}</ListBucketResult>")

    def log_message(self, *_):
        pass


class MockServer(ThreadingHTTPServer):
    """`fault(handler)` sees each request first, and answers it by returning true. `tls` is a certificate()."""
    request_queue_size = 256

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.objects, self.requests, self.bytes_sent, self.fault = {}, [], 0, None
        self.ranges = self.etags = True
        self.longest_range = 1 << 40
        self.closing = threading.Event()
        self.url = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}"
        self.s3 = {"AWS_ENDPOINT_URL": self.url, "AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret"}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @staticmethod
    def etag(data):
        return f'"{hashlib.md5(data[:65536]).hexdigest()}-{len(data)}"'

    def reads_of(self, key):
        return [request for request in self.requests if request.key == key]

    def handle_error(self, *_):
        """A client that has read enough hangs up."""

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
