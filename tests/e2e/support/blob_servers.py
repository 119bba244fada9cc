"""Azurite and MinIO on loopback, as scripts/setup/blob-servers installs them, and enough of a client to fill
them."""

import base64
import contextlib
import email.utils
import hashlib
import hmac
import http.client
import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import quote, urlencode

import lab
from packing import eventually

INSTALLED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "epicore-test"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def send(port, method, path, body=b"", headers=None):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read().decode()


@contextlib.contextmanager
def running(words, folder, variables, ready):
    def answers():
        assert server.poll() is None, (folder / "log").read_text()
        with contextlib.suppress(OSError):
            return ready()

    with open(folder / "log", "w") as log:
        server = subprocess.Popen([str(word) for word in words], cwd=folder, env=lab.environment(variables),
                                  stdout=log, stderr=log)
    try:
        eventually(answers, 120)
        yield
    finally:
        server.kill()
        server.wait()


class Azurite:
    ACCOUNT, KEY, VERSION = "lab", base64.b64encode(b"the key of the lab's storage account").decode(), "2021-12-02"
    scheme = "az"

    def __init__(self):
        self.port = free_port()
        self.endpoint = f"http://127.0.0.1:{self.port}/{self.ACCOUNT}"
        self.anonymous = {"AZURE_STORAGE_ACCOUNT": self.ACCOUNT, "AZURE_STORAGE_SERVICE_ENDPOINT": self.endpoint}
        self.env = self.anonymous | {"AZURE_STORAGE_KEY": self.KEY}

    def run(self, folder):
        program = INSTALLED / "azurite" / "node_modules" / ".bin" / "azurite-blob"
        if not program.exists():
            lab.missing("Azurite: run scripts/setup/blob-servers")
        words = [program, "--blobHost", "127.0.0.1", "--blobPort", self.port, "--inMemoryPersistence",
                 "--disableTelemetry", "--silent"]
        return running(words, folder, {"AZURITE_ACCOUNTS": f"{self.ACCOUNT}:{self.KEY}"},
                       lambda: send(self.port, "GET", "/"))

    def sign(self, *lines):
        return base64.b64encode(hmac.digest(base64.b64decode(self.KEY), "\n".join(lines).encode(), "sha256")).decode()

    def call(self, path, body=b"", query=(), **extra):
        path = f"/{self.ACCOUNT}/{quote(path)}"
        headers = {"x-ms-date": email.utils.formatdate(usegmt=True), "x-ms-version": self.VERSION, **extra}
        signature = self.sign("PUT", "", "", str(len(body) or ""), *[""] * 8,
                              *(f"{name}:{value}" for name, value in sorted(headers.items())),
                              f"/{self.ACCOUNT}{path}", *(f"{name}:{value}" for name, value in query))
        status, text = send(self.port, "PUT", f"{path}?{urlencode(query)}", body,
                            headers | {"Authorization": f"SharedKey {self.ACCOUNT}:{signature}"})
        assert status < 300, text

    def relay(self, path, headers):
        """The status and body of a GET that was signed for another port; a 206 for a whole blob becomes 200."""
        status, body = send(self.port, "GET", path, None, dict(headers))
        return 200 if status == 206 else status, body

    def create(self, container):
        self.call(container, query=[("restype", "container")])

    def put(self, path, data, **metadata):
        self.call(path, data, **{"x-ms-blob-type": "BlockBlob"}, **{f"x-ms-meta-{k}": v for k, v in metadata.items()})

    def archive(self, path):
        self.call(path, query=[("comp", "tier")], **{"x-ms-access-tier": "Archive"})

    def sas(self, container, permissions="rl", hours=1):
        end = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 3600 * hours))
        signature = self.sign(permissions, "", end, f"/blob/{self.ACCOUNT}/{container}", "", "", "", self.VERSION, "c",
                              *[""] * 7)
        return urlencode({"sv": self.VERSION, "sr": "c", "sp": permissions, "se": end, "sig": signature})


class Minio:
    KEY_ID, SECRET = "labkey", "labsecret123"
    scheme = "s3"

    def __init__(self):
        self.port = free_port()
        self.anonymous = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}"}
        self.env = self.anonymous | {"AWS_ACCESS_KEY_ID": self.KEY_ID, "AWS_SECRET_ACCESS_KEY": self.SECRET}

    def run(self, folder):
        program = shutil.which("minio", path=INSTALLED / "minio" / "bin") or shutil.which("minio")
        if not program:
            lab.missing("MinIO: run scripts/setup/blob-servers")
        variables = {"MINIO_ROOT_USER": self.KEY_ID, "MINIO_ROOT_PASSWORD": self.SECRET, "MINIO_UPDATE": "off",
                     "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off"}
        words = [program, "server", "--address", f"127.0.0.1:{self.port}", "--certs-dir", "certs", "--quiet", "data"]
        return running(words, folder, variables, lambda: send(self.port, "GET", "/minio/health/cluster")[0] == 200)

    def call(self, method, path, body=b"", service="s3", **extra):
        date, path = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), quote(f"/{path}")
        digest = hashlib.sha256(body).hexdigest()
        headers = dict(sorted({"host": f"127.0.0.1:{self.port}", "x-amz-date": date, "x-amz-content-sha256": digest,
                               **extra}.items()))
        names, scope = ";".join(headers), [date[:8], "us-east-1", service, "aws4_request"]
        request = "\n".join([method, path, "", *(f"{k}:{v}" for k, v in headers.items()), "", names, digest])
        text = "\n".join(["AWS4-HMAC-SHA256", date, "/".join(scope), hashlib.sha256(request.encode()).hexdigest()])
        key = f"AWS4{self.SECRET}".encode()
        for step in [*scope, text]:
            key = hmac.digest(key, step.encode(), "sha256")
        headers["Authorization"] = (f"AWS4-HMAC-SHA256 Credential={self.KEY_ID}/{'/'.join(scope)}, "
                                    f"SignedHeaders={names}, Signature={key.hex()}")
        status, answer = send(self.port, method, path, body, headers)
        assert status < 300, answer
        return answer

    def create(self, bucket):
        self.call("PUT", bucket)

    def put(self, path, data, **metadata):
        self.call("PUT", path, data, **{f"x-amz-meta-{key}": value for key, value in metadata.items()})

    def temporary_credentials(self):
        answer = self.call("POST", "", b"Action=AssumeRole&Version=2011-06-15", "sts",
                           **{"content-type": "application/x-www-form-urlencoded"})
        return {name: re.search(f"<{name}>(.*?)<", answer)[1]
                for name in ("AccessKeyId", "SecretAccessKey", "SessionToken", "Expiration")}
