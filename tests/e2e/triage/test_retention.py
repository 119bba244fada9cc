"""`prune` and `delete`."""

import lab
from records import ago, column, crash, exported, frame, load


def test_prune_drops_old_specimens_and_keeps_every_count(db, core_of):
    lab.run("ingest", core_of("null_deref"), "--time", ago(days=100), "--db", db)
    lab.run("ingest", core_of("plain_abort"), "--time", ago(days=10), "--db", db)
    before = exported(db), lab.sql(db, "SELECT * FROM daily_counts")
    assert lab.rows("prune", "--db", db)[0]["specimens"] == 0
    assert lab.rows("prune", "--specimens", "90d", "--dry-run", "--db", db)[0]["specimens"] == 1
    assert column(db, "SELECT count(*) FROM specimens") == [2]
    assert "1 specimen" in lab.run("prune", "--specimens", "90d", "--db", db).stdout
    assert column(db, "SELECT label FROM crashes WHERE id IN (SELECT crash_id FROM specimens)") == ["abort"]
    assert (exported(db), lab.sql(db, "SELECT * FROM daily_counts")) == before


def test_prune_drops_old_samples_but_not_those_around_a_crash(db, tmp_path):
    times = {days: ago(days=days) for days in (1, 50, 60)}
    samples = [{"host": "a", "time": time, "boot_id": "b", "metrics": {"load": days}} for days, time in times.items()]
    lab.run("import", "samples", lab.write_lines(tmp_path / "samples.jsonl", samples), "--db", db)
    load(db, [crash(0, host="a", time=times[50])])
    assert lab.rows("prune", "--samples", "30d", "--db", db)[0]["hours_dropped"] == 1
    assert column(db, "SELECT value FROM samples ORDER BY value") == [1, 50]


def test_delete_leaves_no_trace_in_the_file_and_spares_the_rest(db, tmp_path):
    secret = crash(0, frame("parse", file="SECRET.c"), "main", host="SECRET-host", message="SECRET text",
                   labels={"customer": "SECRET"}, time=ago(days=1), problems=["SECRET"])
    load(db, [crash(1, host="web-1", time=secret["time"]), secret, crash(2, "parse", "main", host="web-2")])
    lab.run("hosts", "--db", db)
    kept = [record for record in exported(db) if record["id"] != secret["id"]]
    where = "host LIKE 'SEC%'"
    assert lab.rows("delete", "--where", where, "--dry-run", "--db", db) == [{"crashes": 1, "dry_run": True}]
    assert b"SECRET" in db.read_bytes()
    assert lab.run("delete", "--where", where, "--db", db).stdout == "1 crash deleted\n"
    assert exported(db) == kept and column(db, "SELECT sum(crashes) FROM daily_counts") == [2]
    assert not any(b"SECRET" in path.read_bytes() for path in tmp_path.glob("test.db*"))


def test_a_deleted_crash_does_not_come_back_unless_that_is_allowed(db, core_of):
    def ingest():
        lab.run("ingest", core_of("null_deref"), "--again", "--db", db)
        return column(db, "SELECT count(*) FROM crashes UNION ALL SELECT count(*) FROM specimen")

    ingest()
    lab.run("delete", "--where", "1", "--allow-again", "--db", db)
    assert ingest() == [1, 1]
    lab.run("delete", "--where", "1", "--db", db)
    assert ingest() == [0, 0]
    assert "1 deleted before" in lab.run("ingest", core_of("null_deref"), "--again", "--db", db).stdout


def test_a_cluster_that_lost_every_crash_is_gone_until_it_recurs(db, tmp_path):
    load(db, [crash(0), crash(1, "other")])
    (cluster,) = column(db, "SELECT cluster_id FROM crashes WHERE symbol = 'parse'")
    lab.run("triage", cluster, "ignored", "--db", db)
    lab.run("delete", "--where", "symbol = 'parse'", "--db", db)
    assert len(lab.rows("clusters", "--db", db)) == len(lab.sql(db, "SELECT * FROM clusters")) == 1
    assert cluster in lab.run("show", cluster, "--db", db, status=1).stderr
    lab.run("report", "--out", tmp_path / "report", "--db", db)
    load(db, [crash(2)])
    assert column(db, f"SELECT state FROM clusters WHERE id = '{cluster}'") == ["ignored"]


def test_delete_needs_one_sound_condition(db):
    load(db, [crash(0)])
    assert "--where" in lab.run("delete", "--db", db, status=2).stderr
    for where in ("", "hots = 'a'", "0) OR (1", "1; DROP TABLE crash", '"typo" IS NOT NULL'):
        assert "--where" in lab.run("delete", "--where", where, "--db", db, status=1).stderr
    assert len(exported(db)) == 1
