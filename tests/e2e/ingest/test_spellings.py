"""One table of spellings serves sidecars, blob metadata and every importer, and no other key is lost."""

import gzip
import json

import pytest

import lab
from packing import put
from records import column, crash, load

WHEN = "2026-03-01T10:00:00Z"
SPELLINGS = [("hostname", "timestamp"), ("Node", "Date"), ("node-name", "crashedAt"), ("HOST", "time_utc")]


def place(record):
    return record["host"], record["time"], record["labels"]


def with_sidecar(core, folder, facts):
    put(folder / "core.json", json.dumps(facts))
    return lab.analyze(put(folder / "core", core.data))


@pytest.mark.parametrize("host, time", SPELLINGS)
def test_every_reader_takes_every_spelling(small_core, mock, tmp_path, db, host, time):
    facts = {host: "node-9", time: WHEN, "region": "eu"}
    expected = ("node-9", WHEN, {"region": "eu"})
    assert place(with_sidecar(small_core, tmp_path, facts)) == expected

    metadata = {f"x-amz-meta-{key.replace('_', '-')}": value for key, value in facts.items()}
    mock.fault = lambda handler: handler.seen.key == "core" and handler.answer(200, small_core.data, **metadata)
    assert place(lab.analyze(f"{mock.url}/core")) == expected

    load(db, [crash("made", **facts), crash("bare")])
    table = put(tmp_path / "table.csv", f"id,{','.join(facts)}\n{crash('bare')['id']},{','.join(facts.values())}\n")
    assert lab.rows("import", "metadata", table, "--db", db)[0]["labels"] == ["region"]
    assert column(db, "SELECT host || time FROM crashes") == [f"node-9{WHEN}"] * 2

    samples = lab.write_lines(tmp_path / "samples", [{host: "node-9", time: WHEN, "metrics": {"node_load1": 1}}])
    lab.run("import", "samples", samples, "--db", db)
    assert column(db, "SELECT host || time FROM samples") == [f"node-9{WHEN}"]

    lab.run("import", "hosts", put(tmp_path / "hosts.csv", f"{host}\nnode-9\n"), "--db", db)
    assert column(db, "SELECT host FROM inventory") == ["node-9"]


@pytest.mark.parametrize("order", [1, -1])
def test_the_better_spelling_wins_and_the_other_is_kept(small_core, tmp_path, order):
    facts = dict([("hostname", "guest"), ("node_hostname", "node-9"), ("date", "2026-03-01"), ("time", WHEN)][::order])
    expected = ("node-9", WHEN, {"hostname": "guest", "date": "2026-03-01"})
    assert place(with_sidecar(small_core, tmp_path, facts)) == expected


def test_a_sidecars_other_keys_are_labels_unless_they_hold_secrets(small_core, tmp_path):
    facts = {"hostname": "web-7d4b9c6f5d-x2x4z", "k8s": {"namespace": "shop", "env": {"A": "hush"}}, "env": "prod",
             "COREDUMP_ENVIRON": "A=hush", "cmdline": "x --key hush", "apiToken": "hush"}
    assert with_sidecar(small_core, tmp_path, facts)["labels"] == {
        "pod": "web-7d4b9c6f5d-x2x4z", "k8s.namespace": "shop", "env": "prod"}
    record = small_core.record | {"host": "node-9", "time": WHEN}
    assert place(with_sidecar(small_core, tmp_path, record)) == ("node-9", WHEN, {})


def test_a_sidecar_that_is_stored_with_gzip_is_unpacked_within_its_limit(small_core, mock):
    mock.objects = {"core": small_core.data, "core.json": gzip.compress(b'{"host": "node-9"}')}
    assert lab.analyze(f"{mock.url}/core")["host"] == "node-9"
    mock.objects["core.json"] = gzip.compress(b" " * (2 << 20) + b"{}")
    assert "limit of 1 MiB" in lab.run("analyze", f"{mock.url}/core", status=1).stderr


def test_a_date_and_a_clock_in_two_columns_are_one_time(tmp_path, db):
    load(db, [crash(0)])
    table = put(tmp_path / "table.csv", f"id,Date,Time\n{crash(0)['id']},2026-03-01,10:00\n")
    assert lab.run("import", "metadata", table, "--db", db).stdout == "1 corrected\n"
    assert column(db, "SELECT time FROM crashes") == [WHEN]


def test_an_inventory_understands_units_and_names_what_it_did_not_understand(tmp_path, db):
    table = put(tmp_path / "hosts.csv", "Name,vCPU,Price ($/h),Price (EUR/month),Rack\nweb-1,8,2.5,1800,r4\n")
    assert lab.run("import", "hosts", table, "--db", db).stdout == (
        "1 host stored; these columns became labels: price_(eur/month), rack\n")
    assert lab.sql(db, "SELECT cpus, price FROM inventory") == [{"cpus": 8, "price": 2.5}]
