"""The service when it cannot write, and what it says of its room."""

import itertools
import os
import re
import time

import pytest

import lab
from full_disk import disk  # noqa: F401
from packing import eventually, variant
from records import ago, crash, load
from service import Service


def gauges(service, name):
    text = service.request("GET", "/metrics").text
    return {key: int(value) for key, value in re.findall(rf'^epicore_{name}{{\w+="(.*)"}} (\d+)$', text, re.MULTILINE)}


def failing(service):
    """The machine's own disk may well be nearly full."""
    return {job for job, value in gauges(service, "job_failing").items() if value} - {"disk"}


@pytest.mark.plain_only
def test_each_write_of_an_upload_may_fail_and_none_is_acknowledged_falsely(db, disk, small_core):  # noqa: F811
    with Service(db, "--refresh", "1h", env=disk.env) as service:
        eventually(lambda: service.request("GET", "/api/v1/overview").status == 200)
        stored, statuses = set(), set()
        for writes in itertools.count():
            disk.fill_after(writes)
            reply = service.request("PUT", "/api/v1/cores/core", variant(small_core.data, writes))
            refused = disk.free()
            statuses.add(reply.status)
            if reply.status == 200:
                stored.add(reply.json["crashes"][0]["id"])
            assert {each["id"] for each in service.get("/crashes?limit=1000")["crashes"]} == stored
            if not refused:
                break
        assert writes > 20 and statuses == {200, 500, 507}
        assert not failing(service) and not service.spooled
    assert lab.sql(db, "PRAGMA integrity_check") == [{"integrity_check": "ok"}]


@pytest.mark.plain_only
def test_statistics_that_cannot_be_saved_show_everywhere_until_they_are(db, disk):  # noqa: F811
    with Service(db, env=disk.env) as service:
        eventually(lambda: service.request("GET", "/api/v1/overview").status == 200)
        disk.fill_after(0)
        load(db, [crash(n, time=ago(minutes=1)) for n in range(3)])
        eventually(lambda: failing(service) == {"statistics", "search"})  # the index cannot be written either
        health = service.request("GET", "/healthz").json
        assert health["status"] == "degraded" and "statistics" in health["failing"]
        for path in "/", "/clusters", "/hosts", "/sql":
            assert "Findings and verdicts are out of date." in service.request("GET", path).text
        assert "disk is full" in service.get("/digest")["troubles"][0]["problem"]
        assert "Findings and verdicts are out of date." in lab.run("digest", "--db", db).stdout
        disk.free()
        eventually(lambda: not failing(service))
        assert service.get("/overview")["crashes"] == 3
    assert lab.rows("digest", "--db", db)[0]["troubles"] == []


@pytest.mark.plain_only
def test_news_is_told_once_though_that_cannot_be_recorded(db, disk, mock):  # noqa: F811
    posts = []

    def receive(handler):
        disk.fill_after(0)
        posts.append(handler.seen.body)
        return handler.answer(200, "ok")

    mock.fault = receive
    with Service(db, "--webhook", mock.url, env=disk.env) as service:
        service.api("POST", "/records", [crash(0, "parse"), crash(1, "render")])
        eventually(lambda: len(posts) >= 2 and "webhook" in failing(service))
        time.sleep(1.2)  # two more rounds
        disk.free()
        eventually(lambda: service.sql("SELECT DISTINCT status FROM notices") == [["delivered"]])
        assert len(posts) == len(set(posts)) == 2


def test_a_disk_that_is_nearly_full_is_told_of_while_uploads_still_work(tmp_path):
    mount = f'mount -t tmpfs -o size=300m none {tmp_path} && exec "$@"'
    under = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    if os.spawnvp(os.P_WAIT, "unshare", [*under, "true"]):
        pytest.skip("needs a mount namespace")
    with Service(tmp_path / "db", under=under) as service:
        eventually(lambda: gauges(service, "job_failing")["disk"])
        assert "The disk is nearly full." in service.request("GET", "/").text
        assert service.api("POST", "/records", [crash(0)])["added"] == 1


def test_prune_drops_only_old_binaries_that_no_crash_needs(db, tmp_path, crash_program, small_core):
    unused, offered, fresh = (lab.build("waits.c", tmp_path / name, "gcc -g -Wl,--build-id=uuid") for name in "abc")
    with Service(db) as service:
        ids = [service.api("PUT", "/symbols", path)["build_id"] for path in (crash_program, unused, offered, fresh)]
        service.api("PUT", "/cores/core", small_core.data)
        folders = [db.with_name(db.name + ".symbols") / each for each in ids]
        for folder in folders[:3]:
            os.utime(folder, (1e9, 1e9))
        service.api("POST", "/symbols/find", {"build_ids": [ids[2]]})
        total = sum(path.stat().st_size for path in (crash_program, unused, offered, fresh))
        eventually(lambda: gauges(service, "room_bytes").get("binaries") == total)
        assert "Uploaded binaries" in service.request("GET", "/gaps").text

        assert lab.rows("prune", "--db", db)[0]["builds"] == 0
        for flags, exists in (["--dry-run"], True), ([], False):
            (summary,) = lab.rows("prune", "--binaries", "30d", *flags, "--db", db)
            assert (summary["builds"], summary["binary_bytes"]) == (1, unused.stat().st_size)
            assert [folder.exists() for folder in folders] == [True, exists, True, True]
        assert service.api("PUT", "/symbols", unused)["stored"]


def test_a_failed_upload_outlasts_other_uploads_of_its_name_until_it_is_pruned(db, small_core):
    with Service(db) as service:
        for body in b"one thing", b"another", b"another":
            service.api("PUT", "/cores", body, status=422)
        service.api("PUT", "/cores?host=web-2", small_core.data)
        assert sorted(service.sql("SELECT source, attempts FROM failures")) == [["upload:core", 1], ["upload:core", 2]]
        assert "Every input was read" not in service.request("GET", "/gaps").text
        assert lab.rows("prune", "--failures", "2100-01-01", "--db", db)[0]["failures"] == 2
        assert service.sql("SELECT * FROM failures") == []
