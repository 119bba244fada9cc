"""scripts/quickstart, with a small demo fleet."""

import shutil
import subprocess

import lab
import pytest

pytestmark = pytest.mark.plain_only


def quickstart(folder, *arguments, status=0, **env):
    env = lab.environment({"EPICORE": lab.EPICORE, "EPICORE_DEMO_SCALE": 0.05, **env})
    done = subprocess.run([lab.ROOT / "scripts" / "quickstart", *arguments], cwd=folder, env=env, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert done.returncode == status, done.stdout
    return done.stdout


@pytest.mark.parametrize("dumper", ["kernel", "tracer"])
def test_the_demo_reaches_both_conclusions(tmp_path, dumper):
    lab.tool("g++")
    if dumper == "kernel":
        lab.needs_kernel_cores()
    output = quickstart(tmp_path, EPICORE_DB="mine.db", EPICORE_TEST_TRACER="1" if dumper == "tracer" else "")
    db = tmp_path / "demo" / "demo.db"
    assert "simulated" in output and "--db demo/demo.db" in output
    assert ("'epicore run' takes them" in output) == (dumper == "tracer")
    assert not (tmp_path / "mine.db").exists()

    planted = dict(line.split("\t") for line in (tmp_path / "demo" / "planted.txt").read_text().splitlines())
    accused = {row["host"] for row in lab.rows("hosts", "--db", db) if row["verdict"] == "suspect"}
    assert accused == {name for name, role in planted.items() if role == "bad physical host"}
    clusters = lab.rows("clusters", "--db", db)
    assert (clusters[0]["label"], clusters[0]["pattern"]) == ("return-to-null", "fleet-wide")
    assert {row["pattern"] for row in clusters if row["label"] == "misaligned-stack"} == {"hardware"}
    assert any(row["signature"].startswith("unwinder-signal-race") for row in clusters) != ("did not fire" in output)
    followed = {row["symbol"].split("::")[-1]: row["factors"][0]["title"] for row in clusters
                if any(factor["dimension"] == "metric" for factor in row["factors"])}
    assert followed == {"insertNode": "memory pressure (full)",
                        "findDocument": "RoCE congestion notices sent, mlx5_0/1"}
    overview = (tmp_path / "report" / "index.html").read_text()
    for conclusion in "are two populations", "One faulty physical host", "updateDocument is a fleet-wide bug":
        assert conclusion in overview
    (deadlock,) = [row for row in clusters if row["label"] == "deadlock"]
    assert "rotateLog" in deadlock["signature"] and "takeSnapshot" in deadlock["signature"]
    assert "deadlock: Thread" in output and "`this->root->owner` was NULL" in output

    if dumper == "kernel":
        quickstart(tmp_path)
        assert lab.sql(db, "SELECT count(*) AS n FROM crashes") == [{"n": sum(row["crashes"] for row in clusters)}]


def test_a_users_cores_go_to_their_database_and_a_bad_one_stops_nothing(tmp_path, core_of):
    shutil.copy(core_of("null_deref"), tmp_path / "my core")
    assert "null-deref" in quickstart(tmp_path, "my core", "gone", status=1)
    assert "--db epicore.db" in quickstart(tmp_path, "my core")
    assert lab.sql(tmp_path / "epicore.db", "SELECT count(*) AS n FROM crashes") == [{"n": 1}]
    assert (tmp_path / "report" / "index.html").exists() and not (tmp_path / "demo").exists()


def test_a_folder_named_demo_is_left_alone(tmp_path):
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo" / "notes").write_text("mine")
    assert "is not the demo's" in quickstart(tmp_path, status=1)
    assert (tmp_path / "demo" / "notes").read_text() == "mine"
