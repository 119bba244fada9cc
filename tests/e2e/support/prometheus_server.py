"""A real Prometheus on loopback, as scripts/setup/ unpacks it."""

import contextlib
import re
import shutil

import lab
from blob_servers import INSTALLED, running, send


def program(folder, name):
    path = INSTALLED / folder / "usr" / "bin" / name
    return path if path.exists() else shutil.which(name) or lab.missing(f"{name} (scripts/setup/{folder})")


@contextlib.contextmanager
def listening(words, folder, path):
    """Runs Prometheus or one of its exporters until `path` answers, and gives its port."""
    def port():
        found = re.search(r'Listening on" address=127.0.0.1:([1-9]\d*)', (folder / "log").read_text())
        return found and int(found[1])

    with running([*words, "--web.listen-address=127.0.0.1:0"], folder, {},
                 lambda: port() and send(port(), "GET", path)[0] == 200):
        yield port()


@contextlib.contextmanager
def prometheus_with(folder, points):
    """Gives the URL of a server that holds the points, each a series, a value and seconds since 1970."""
    (folder / "past").write_text("".join(f"{series} {value} {time}\n" for series, value, time in points) + "# EOF\n")
    (folder / "prometheus.yml").write_text("")
    lab.shell(program("promtool", "promtool"), "tsdb", "create-blocks-from", "openmetrics", folder / "past",
              folder / "data")
    with listening([program("prometheus", "prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=data"],
                   folder, "/-/ready") as port:
        yield f"http://127.0.0.1:{port}"
