"""Reading and triage through the API, the metrics, and the work that the service does by itself."""

import csv
import io
import json
import os
import shutil
from pathlib import Path
from urllib.parse import quote

import fleets
import lab
import packing
import pytest
import records
from packing import eventually, variant
from service import Service, service  # noqa: F401

HOSTILE = 'a/b "c"\\\n<script>=1'
PROMTOOL = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "epicore-test/promtool/usr/bin/promtool"


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """A service that was sent a fleet with one faulty host, whose name is hostile."""
    folder, made = tmp_path_factory.mktemp("fleet"), fleets.Fleet(0, 60)
    made.add_background(300)
    (faulty,) = fleets.plants.slipping(made, 25)
    sent = [record | {"host": HOSTILE} if record["host"] == faulty.name else record for record in made.to_records()]
    with Service(folder / "db") as started:
        started.api("POST", "/records", sent)
        started.sent = sent
        eventually(lambda: started.request("GET", "/api/v1/overview").json.get("crashes") == len(sent))
        yield started


def test_the_statistics_follow_uploads_and_are_those_of_the_commands(fleet):
    (suspect,) = fleet.get("/hosts?verdict=suspect")["hosts"]
    assert suspect == fleets.hosts(fleet.db)[0] and suspect["host"] == HOSTILE
    assert fleet.get(f"/hosts/{quote(HOSTILE, safe='')}")["lives"] == [suspect]
    assert fleet.get("/overview")["suspects"] == 1
    assert sum(label["crashes"] for label in fleet.get("/labels")["labels"]) == len(fleet.sent)
    where = "label = 'misaligned-stack'"
    assert [fleet.get(f"/study?where={quote(where)}")] == lab.rows("study", "--where", where, "--db", fleet.db)
    assert fleet.get("/digest?since=2001-01-01")["crashes"] == len(fleet.sent)


def test_lists_are_filtered_and_paged(fleet):
    first, rest = fleet.get("/clusters?limit=3"), fleet.get("/clusters?offset=3&limit=1000")
    assert (first["more"], rest["more"]) == (True, False)
    assert [cluster["id"] for cluster in first["clusters"] + rest["clusters"]] == records.column(
        fleet.db, "SELECT id FROM clusters ORDER BY crashes DESC, id")
    slipped = fleet.get("/clusters?label=misaligned-stack")["clusters"]
    assert {cluster["label"] for cluster in slipped} == {"misaligned-stack"}

    largest, middle = first["clusters"][0]["id"], sorted(record["time"] for record in fleet.sent)[150][:10]
    program = fleet.sent[0]["program"]
    for query, where in [(f"cluster={largest}", f"cluster_id = '{largest}'"),
                         (f"host={quote(HOSTILE)}", "host LIKE 'a/%'"),
                         (f"since={middle}&program={program}", f"time >= '{middle}' AND program = '{program}'"),
                         (f"until={middle}&label=null-deref", f"time < '{middle}' AND label = 'null-deref'")]:
        page = fleet.get(f"/crashes?{query}&limit=2")["crashes"]
        page += fleet.get(f"/crashes?{query}&limit=1000&before={page[-1]['number']}")["crashes"]
        assert [crash["id"] for crash in page] == records.column(
            fleet.db, f"SELECT id FROM crashes WHERE {where} ORDER BY number DESC")


def test_what_is_unknown_or_misspelt_is_named(fleet):
    for path, status in [("/clusters/ffffffffffff", 404), ("/crashes/zz", 404), ("/hosts/nobody", 404), ("/study", 400),
                         (f"/crashes/{fleet.sent[0]['id']}/specimen", 404), ("/clusters?state=closed", 400),
                         ("/crashes?limit=0", 400), ("/crashes?since=soon", 400), ("/hosts?verdit=ok", 400)]:
        assert fleet.get(path, status=status)["error"]


def test_sql_answers_in_json_and_in_csv_that_no_spreadsheet_runs(fleet):
    query = "SELECT host, 1.5 AS n, NULL AS nothing_known, '=1+1' AS f FROM crashes WHERE host LIKE 'a/%' LIMIT 1"
    names = ["host", "n", "nothing_known", "f"]
    assert fleet.api("POST", "/sql", query) == {"columns": names, "rows": [[HOSTILE, 1.5, None, "=1+1"]],
                                                "truncated": False}
    reply = fleet.request("GET", f"/api/v1/sql?format=csv&q={quote(query)}")
    assert list(csv.reader(io.StringIO(reply.text))) == [names, [HOSTILE, "1.5", "", "'=1+1"]]


def test_promtool_accepts_the_metrics_which_have_a_gauge_for_the_suspect(fleet):
    fleet.api("POST", "/polls", {"source": HOSTILE, "interval": 30, "problem": "403"})
    text = fleet.request("GET", "/metrics").text
    name = HOSTILE.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    (gauge,) = [line for line in text.split("\n") if line.startswith("epicore_suspect_host")]
    assert gauge.startswith(f'epicore_suspect_host{{host="{name}",') and gauge.endswith("} 1")
    assert f'epicore_source_up{{source="{name}"}} 0' in text
    assert f'epicore_uploaded_crashes_total{{outcome="added"}} {len(fleet.sent)}' in text
    manual = (lab.ROOT / "docs" / "service.md").read_text()
    assert [line for line in text.split("\n")
            if line.startswith("# TYPE") and f"`{line.split()[2]}" not in manual] == []
    lab.shell(shutil.which("promtool") or PROMTOOL, "check", "metrics", input=text)


def test_a_cluster_is_resolved_and_regresses_and_a_host_is_marked(service):  # noqa: F811
    def send(name, build, minutes):
        record = records.crash(name, build_id=build, host="h", time=records.ago(minutes=minutes))
        return service.api("POST", "/records", record)["crashes"][0]

    path = f"/clusters/{send(1, 'aa' * 20, 30)['cluster_id']}"
    for bad in ({"state": "regressed"}, {"state": 1}, {"stat": "open"}, {"note": "x" * 5000}):
        service.api("PATCH", path, bad, status=400)
    decided = service.api("PATCH", path, {"state": "resolved", "note": "fixed", "ticket": "OPS-1"})
    assert (decided["state"], decided["note"], decided["ticket"]) == ("resolved", "fixed", "OPS-1")
    assert send(2, "aa" * 20, 20)["gate"] != "regressed" and send(3, "bb" * 20, 0)["gate"] == "regressed"
    assert service.api("PATCH", path, {"note": None})["note"] is None
    assert [cluster["ticket"] for cluster in service.get("/clusters?state=regressed")["clusters"]] == ["OPS-1"]

    service.api("POST", "/hosts/h/mark", {"mark": "broken"}, status=400)
    service.api("POST", "/hosts/nobody/mark", {"mark": "drained"}, status=404)
    service.api("POST", "/hosts/h/mark", {"mark": "drained", "note": "DIMM", "time": packing.WHEN})
    assert service.sql("SELECT host, time, mark, note FROM marks") == [["h", packing.WHEN, "drained", "DIMM"]]
    service.api("POST", "/hosts/h/mark", {"mark": "none"})
    assert service.sql("SELECT * FROM marks") == []
    assert service.api("POST", "/hosts/h/mark", {"mark": "repaired", "time": "2h"})["time"] < records.ago(hours=1)


def test_a_host_that_only_its_samples_or_a_label_names_can_be_marked(service):  # noqa: F811
    service.api("POST", "/samples", {"host": "sampled", "time": records.ago(minutes=1), "metrics": {"node_load1": 1}})
    service.api("POST", "/records", records.crash(1, labels={"physical_host": "rack-1"}))
    for host in "sampled", "rack-1":
        assert service.api("POST", f"/hosts/{host}/mark", {"mark": "drained"})["mark"] == "drained"


def test_one_process_watches_sources_notifies_and_traces(db, tmp_path, mock, small_core, orphan_core):
    folder = packing.put(tmp_path / "cores" / "old-host" / "core", small_core.data).parents[1]
    os.utime(folder / "old-host" / "core", (packing.SECONDS,) * 2)
    mock.fault = lambda handler: handler.answer(200, "{}")
    with Service(db, folder, "--interval", "0.05", "--path-pattern", "{host}/*", "--url", "https://crashes.test",
                 env={"EPICORE_WEBHOOK": f"{mock.url}/hook", "OTEL_EXPORTER_OTLP_ENDPOINT": mock.url}) as watching:
        eventually(lambda: watching.sql("SELECT host FROM crashes") == [["old-host"]])
        watching.api("PUT", "/symbols", orphan_core.binary)
        (folder / "new-host").mkdir()
        packing.put(tmp_path / "whole", orphan_core.data).rename(folder / "new-host" / "core")
        named = [[orphan_core.record["signature"]]]
        eventually(lambda: watching.sql("SELECT signature FROM crashes WHERE host = 'new-host'") == named)

        watching.api("POST", "/records?backfill=1", records.crash("old", "migrated", time=records.ago(minutes=1)))
        (news,) = watching.api("POST", "/records",
                               records.crash("new", "uploaded", time=records.ago(minutes=1)))["crashes"]
        eventually(lambda: [hook for hook in mock.reads_of("hook") if news["cluster_url"] in hook.body])
        assert news["cluster_url"].startswith("https://crashes.test/")
        assert [hook for hook in mock.reads_of("hook") if "migrated" in hook.body] == []
        eventually(lambda: [spans for spans in mock.reads_of("v1/traces") if news["id"] in spans.body])

        folder.rename(tmp_path / "unmounted")
        eventually(lambda: f'epicore_source_up{{source="{folder}"}} 0' in watching.request("GET", "/metrics").text)
        assert mock.url not in watching.log


def test_old_samples_are_thinned(db, tmp_path):
    start = packing.SECONDS
    samples = [{"host": "h", "time": start + 10 * n, "metrics": {"node_load1": n % 7}} for n in range(360)]
    lab.run("import", "samples", lab.write_lines(tmp_path / "samples.jsonl", samples), "--db", db)
    with Service(db) as started:
        eventually(lambda: 0 < started.sql("SELECT count(*) FROM samples")[0][0] < 60)


def test_the_commands_work_beside_it_and_a_deleted_crash_stays_out(service, small_core, tmp_path):  # noqa: F811
    service.api("PUT", "/cores", small_core.data)
    lab.run("ingest", packing.put(tmp_path / "core", variant(small_core.data, 1)), "--db", service.db)
    eventually(lambda: service.request("GET", "/api/v1/overview").json.get("crashes") == 2)
    lab.run("delete", "--where", "source LIKE 'upload:%'", "--db", service.db)
    (crash,) = json.loads(service.curl("/api/v1/cores", "-T", small_core.path))["crashes"]
    assert (crash["outcome"], crash["gate"], crash["url"]) == ("deleted", "known", None)
    assert len(service.get("/crashes")["crashes"]) == 1
