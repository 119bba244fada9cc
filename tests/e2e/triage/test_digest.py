"""The digest, and the health of sources."""

import contextlib
import shutil
import sqlite3

import lab
from mock_server import MockServer
from records import ago, column, crash, id_of, load


def digest(db, *options):
    return lab.rows("digest", "--db", db, *options)[0]


def signatures(clusters):
    return [(each["signature"].split()[1], each["crashes"]) for each in clusters]


def test_the_digest_tells_new_regressed_spiking_and_steady_clusters_apart(db):
    def daily(function):
        return [crash((function, n), function, time=ago(hours=1 + 6 * n), host="a", build_id="01") for n in range(32)]

    load(db, [*daily("steady"), *daily("spiking"), *daily("ignored"),
              *(crash(n, "spiking", time=ago(hours=2), host=f"h{n}") for n in range(60)),
              crash("n", "fresh\x1b[2J", time=ago(hours=3)), crash("r", "back", time=ago(days=5), build_id="01")])
    for name, state in (("r", "resolved"), (("ignored", 0), "ignored")):
        (cluster,) = column(db, f"SELECT cluster_id FROM crashes WHERE id = '{id_of(name)}'")
        lab.run("triage", cluster, state, "--db", db)
    load(db, [crash("r2", "back", time=ago(hours=1), build_id="02")])

    day = digest(db)
    assert (day["crashes"], day["crashes_before"], day["hosts"], day["clusters"]) == (74, 12, 61, 5)
    assert [signatures(day[key]) for key in ("regressed", "spiking", "top")] == [
        [("back", 1)], [("spiking", 64)], [("steady", 4)]]
    assert day["new_count"] == 1 and digest(db, "--since", "30d")["new_count"] == 3
    text = lab.run("digest", "--db", db).stdout
    assert "74 crashes in 5 clusters" in text and "fresh" in text and "\x1b" not in text
    assert "in the future" in lab.run("digest", "--since", "2199-01-01", "--db", db, status=2).stderr


def test_a_folder_that_is_gone_does_not_look_like_a_quiet_night(db, tmp_path):
    folder = tmp_path / "cores"
    folder.mkdir()
    lab.run("ingest", "cores/", "--db", db, cwd=tmp_path)
    (good,) = digest(db)["sources"]
    assert (good["source"], good["status"], good["watched"]) == (str(folder), "ok", False)
    shutil.rmtree(folder)
    lab.run("ingest", "./cores", "a-typo", "--db", db, cwd=tmp_path, status=1)
    (bad,) = digest(db)["sources"]
    assert (bad["status"], bad["last_good_poll"]) == ("failing", good["last_good_poll"])
    assert "A source is not answering" in lab.run("digest", "--db", db).stdout


def test_a_bucket_that_refuses_is_failing_until_it_answers_again(db):
    with MockServer() as server:
        def poll(status):
            lab.run("ingest", "s3://bucket/", "--db", db, env=server.s3, status=status)
            return lab.sql(db, "SELECT source, status, problem FROM sources")

        assert poll(0) == [{"source": "s3://bucket/", "status": "ok", "problem": None}]
        server.fault = lambda handler: handler.refuse(403, "ExpiredToken")
        (row,) = poll(1)
        assert row["status"] == "failing" and "ExpiredToken" in row["problem"]
        server.fault = None
        assert poll(0)[0]["status"] == "ok"


def test_a_watch_that_has_stopped_is_silent_until_it_is_forgotten(db, tmp_path):
    (tmp_path / "cores").mkdir()
    lab.run("ingest", tmp_path / "cores", "--db", db)
    with contextlib.closing(sqlite3.connect(db)) as raw, raw:
        raw.execute("UPDATE source SET interval = 30e6, last_poll = last_poll - 3600e6")
    assert column(db, "SELECT status FROM sources") == ["silent"]
    assert "no source is named" in lab.run("prune", "--forget-source", "x", "--db", db, status=1).stderr
    lab.run("prune", "--forget-source", f"{tmp_path}/cores/", "--db", db)
    assert digest(db)["sources"] == []
