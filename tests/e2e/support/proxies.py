"""A real nginx on loopback, which ends TLS in front of a service."""

import contextlib
import socket

import lab
from blob_servers import running
from mock_server import certificate

CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        location {path}/ {{ proxy_pass {upstream}/; {directives} }}
    }}
}}
"""


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def nginx(folder, port, upstream, path="", directives=""):
    """Serves `upstream` at https://127.0.0.1:PORT/PATH."""
    certificate(folder)
    (folder / "nginx.conf").write_text(
        CONFIGURATION.format(port=port, path=path, upstream=upstream, directives=directives))
    with running([lab.tool("nginx"), "-p", folder, "-e", "stderr", "-c", "nginx.conf"], folder, {},
                 lambda: accepts(port)):
        yield
