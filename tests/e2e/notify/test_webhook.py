"""What the service tells its webhook, and what it keeps quiet about."""

import contextlib
import itertools
import json
import os
import sqlite3
import time

import pytest

import lab
from packing import eventually, put, variant
from records import ago, column, crash, frame, load
from service import Service

SECRET = "T000/B000/hush"


class Channel:
    """The receiving end. `answers` are the statuses of the next posts; after them, all are taken."""

    def __init__(self, mock):
        self.messages, self.answers, self.markers, self.read = [], [], itertools.count(), 0
        self.flags = ("--webhook", f"{mock.url}/services/{SECRET}", "--url", "https://crashes.example")
        mock.fault = self.receive

    def receive(self, handler):
        status = self.answers.pop(0) if self.answers else 200
        if status == 200:
            self.messages.append(json.loads(handler.seen.body))
        return handler.answer(status, "ok") if status else handler.reset()

    def news(self, service):
        """(kind, first function or host) of all since the last call. A crash of its own marks the end."""
        marker = f"marker{next(self.markers)}"
        service.api("POST", "/records", [crash(marker, marker)])
        eventually(lambda: any(marker in message["text"] for message in self.messages))
        eventually(lambda: not service.sql("SELECT 1 FROM notices WHERE status = 'pending'"))
        told, self.read = [message["epicore"] for message in self.messages[self.read:]], len(self.messages)
        names = [(each["kind"], each["signature"].split()[1] if each["signature"] else each["host"]) for each in told]
        return [name for name in names if name[1] != marker]


@pytest.fixture
def channel(mock):
    return Channel(mock)


def send(service, *records, query=""):
    return service.api("POST", "/records" + query, list(records))["crashes"]


def test_new_and_regressed_clusters_are_told_once(channel, db):
    with Service(db, *channel.flags) as service:
        first, _ = send(service, crash(0, "parse", build_id="01", host="web-1"), crash(1, "parse", build_id="01"))
        assert channel.news(service) == [("new", "parse")]
        message = channel.messages[0]
        assert message["epicore"]["url"] == f"https://crashes.example/clusters/{first['cluster_id']}"
        assert message["text"].startswith("New crash: `null-deref: parse` in `server` on `web-1`\n<https://")
        assert service.request("GET", f"/clusters/{first['cluster_id']}").status == 200

        service.api("PATCH", f"/clusters/{first['cluster_id']}", {"state": "resolved"})
        send(service, crash(2, "parse", build_id="01"))
        assert channel.news(service) == []
        send(service, crash(3, "parse", build_id="02"), crash(4, "parse", build_id="02"))
        assert channel.news(service) == [("regressed", "parse")]
        service.stop()
        send(service.start(), crash(5, "parse", build_id="03"))
        assert channel.news(service) == []


def test_a_signature_that_changes_is_no_news(channel, db):
    with Service(db, *channel.flags) as service:
        send(service, crash(0, frame(None)))
        assert channel.news(service) == [("new", "server+0x1000")]
        send(service, crash(0, "parse"), crash(1, "parse"))
        assert channel.news(service) == []


def test_a_back_fill_fires_nothing(channel, db, small_core, core_of, tmp_path):
    load(db, [crash(0, "imported", time=ago(minutes=1))])
    put(tmp_path / "cores" / "there already", variant(small_core.data, 1))
    with Service(db, *channel.flags, tmp_path / "cores", "--interval", "0.1") as service:
        send(service, crash(1, "old", time=ago(days=2)))
        send(service, crash(2, "flagged"), query="?backfill=1")
        send(service, crash(3, "old"), crash(4, "imported"))
        eventually(lambda: service.sql("SELECT count(*) FROM crashes") == [[6]])
        assert channel.news(service) == []

        core = put(tmp_path / "arriving", core_of("divide_by_zero").read_bytes())
        os.utime(core, ns=(time.time_ns(),) * 2)
        core.rename(tmp_path / "cores" / "later")
        eventually(lambda: service.sql("SELECT count(*) FROM crashes WHERE label = 'divide-error'") == [[1]])
        assert channel.news(service) == [("new", "divide_by_zero")]


def test_a_spike_is_told_once_and_a_steady_or_ignored_cluster_never(channel, db):
    def burst(function, count, run=0):
        return [crash((function, run, n), function, time=ago(minutes=5)) for n in range(count)]

    past = {"rare": 1, "muted": 1, "busy": 30}
    load(db, [crash((function, hour, n, "past"), function, time=ago(hours=hour, minutes=30))
              for function, hourly in past.items() for hour in range(1, 25) for n in range(hourly)])
    lab.run("triage", *column(db, "SELECT cluster_id FROM crashes WHERE symbol = 'muted' LIMIT 1"), "ignored",
            "--db", db)
    with Service(db, *channel.flags) as service:
        send(service, *burst("rare", 30), *burst("muted", 30), *burst("busy", 45))
        assert channel.news(service) == [("spike", "rare")]
        assert any(" crashes in the last hour, where 1 is usual" in each["text"] for each in channel.messages)
        send(service, *burst("rare", 200, run=1))
        assert channel.news(service) == []


def test_a_host_is_told_of_when_it_turns_suspect_but_not_from_a_back_fill(channel, db):
    def slips(host, run):
        return [crash((host, run, n), f"{host}_{run}_{n}", host=host, time=ago(hours=1, minutes=20 * n),
                      features={"stack_slip": -8}) for n in range(10)]

    def suspects(service):
        return {host for (host,) in service.sql("SELECT host FROM hosts WHERE verdict = 'suspect'")}

    everyday = [crash(n, f"bug{n % 4}", host=f"web{n % 41}", time=ago(hours=2 * n)) for n in range(400)]
    load(db, everyday + slips("web1", 0))
    with Service(db, *channel.flags) as service:
        eventually(lambda: suspects(service) == {"web1"})
        assert channel.news(service) == []
        send(service, *slips("web1", 1), *slips("web2", 0))
        eventually(lambda: suspects(service) == {"web1", "web2"})
        assert [name for name in channel.news(service) if name[0] != "new"] == [("suspect", "web2")]
        (told,) = (each["epicore"] for each in channel.messages if each["epicore"]["kind"] == "suspect")
        assert told["reasons"] and service.request("GET", told["url"].split("example")[1]).status == 200


def test_news_outlasts_a_failing_webhook_and_a_kill_and_the_url_stays_secret(channel, db):
    channel.answers = [0, 503]
    with Service(db, *channel.flags) as service:
        send(service, crash(0, "<!channel>`&"))
        eventually(lambda: service.sql("SELECT 1 FROM notices WHERE attempts"))
        service.kill()
        service.start()
        eventually(lambda: service.sql("SELECT status FROM notices") == [["delivered"]])
        assert "`null-deref: &lt;!channel&gt;'&amp;`" in channel.messages[0]["text"]

        channel.answers = [404]
        send(service, crash(1, "refused"))
        eventually(lambda: "the webhook answered 404" in service.log)
        assert service.sql("SELECT status FROM notices") == [["delivered"], ["failed"]]
        assert "hush" not in service.log
    assert b"hush" not in db.read_bytes()


def test_a_core_that_is_cut_short_is_news_only_once_it_is_whole_and_new(channel, db):
    def cut(name):
        return crash(name, frame(None, None, "0x7000"), core_size=10, features={"truncated": True})

    with Service(db, *channel.flags) as service:
        send(service, crash(0, "parse"), cut(1), cut(2))
        assert channel.news(service) == [("new", "parse")]
        send(service, crash(1, "parse", core_size=99), crash(2, "render", core_size=99))
        assert channel.news(service) == [("new", "render")]
        assert all(message["text"].startswith("New crash: ") for message in channel.messages)


def test_a_crash_that_stays_in_doubt_is_told_of_as_that(channel, db):
    with Service(db, *channel.flags) as service:
        send(service, crash(0, frame(None)), crash(1, "parse", features={"truncated": True}))
        eventually(lambda: column(db, "SELECT count(*) FROM notice") == [2])
        with contextlib.closing(sqlite3.connect(db, timeout=60)) as connection, connection:
            connection.execute("UPDATE notice SET due = 1 WHERE body IS NULL")  # the two minutes pass
        eventually(lambda: len(channel.messages) == 2)
        assert {(each["text"].split(":")[0], each["epicore"]["doubt"]) for each in channel.messages} == {
            ("Crash without symbols", "no-symbols"), ("Truncated core", "truncated")}


def test_a_merge_and_a_split_are_no_news_and_the_trail_has_what_was_told(channel, db):
    top = ("copy", "append", "add_row")
    with Service(db, *channel.flags) as service:
        whole, _, other = send(service, crash(0, *top, "a"), crash(1, *top, "b"), crash(2, "other"))
        assert channel.news(service) == [("new", "copy"), ("new", "other")]
        part = service.api("POST", f"/clusters/{whole['cluster_id']}/split")
        merged = service.api("POST", f"/clusters/{part['id']}/merge", {"clusters": [other["cluster_id"]]})
        send(service, crash(3, *top, "a"), crash(4, *top, "b"), crash(5, "other"))
        assert channel.news(service) == []
        assert [entry["kind"] for entry in merged["trail"]] == ["merge", "split", "notice", "notice"]
