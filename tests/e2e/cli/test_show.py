import pytest

import lab
from records import column, crash, exported, load, rules

IDS = ["abcdef01" + "0" * 24, "abcdef02" + "0" * 24]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    db = tmp_path_factory.mktemp("show") / "show.db"
    load(db, [crash(0, id=IDS[0], host="abc"), crash(1, id=IDS[1], host="null-deref")])
    return db


def show(db, name):
    (shown,) = lab.rows("show", name, "--db", db)
    return shown


def test_a_crash_is_found_by_its_id_or_the_start_of_it(stored):
    (cluster,) = column(stored, "SELECT id FROM clusters")
    assert show(stored, IDS[1]) == show(stored, "ABCDEF02") == exported(stored)[1] | {"cluster_id": cluster}
    text = lab.run("show", IDS[0], "--db", stored).stdout
    assert text.startswith("null-deref: ") and "parse" in text and f"epicore show {cluster}" in text


def test_clusters_labels_and_hosts_are_found_by_name(stored):
    (cluster,) = column(stored, "SELECT id FROM clusters")
    assert show(stored, cluster)["crashes"] == show(stored, cluster[:6])["crashes"] == 2
    assert show(stored, "null-deref")["label"] == "null-deref"
    assert show(stored, "host:null-deref")["host"] == "null-deref"
    assert show(stored, "abc")["host"] == "abc"


@pytest.mark.parametrize("name, cause",
                         [("abcdef", "several crashes"), ("abcde", "no crash, cluster"), ("", "no crash, cluster")])
def test_an_unknown_or_ambiguous_id_is_refused(stored, name, cause):
    assert cause in lab.run("show", name, "--db", stored, status=1).stderr


def test_a_former_cluster_id_leads_to_its_crashes(db, tmp_path):
    load(db, [crash(0)])
    (old,) = column(db, "SELECT id FROM clusters")
    lab.run("reclassify", "--rules", rules(tmp_path / "rules", {"ours.list": "parse"}), "--db", db)
    assert show(db, old)["signature"] == "null-deref: serve | main"


def test_a_crashs_specimen_is_written_as_a_core(db, tmp_path, core_of):
    lab.run("ingest", core_of("null_deref"), "--db", db)
    (record,) = exported(db)
    (cluster,) = column(db, "SELECT id FROM clusters")
    assert "only a crash" in lab.run("show", cluster, "--specimen", tmp_path / "core", "--db", db, status=1).stderr
    lab.run("show", record["id"][:8], "--specimen", tmp_path / "core", "--db", db)
    assert lab.analyze(tmp_path / "core")["frames"] == record["frames"]
