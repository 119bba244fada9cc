"""Merges, splits, releases and stale changes through the API."""

import lab
from records import column, crash, load
from service import READ, TOKENS, UPLOAD, Service

TOP = ("copy", "append", "add_row")


def test_a_stale_change_is_refused_with_what_happened_and_a_repeated_one_is_harmless(db):
    load(db, [crash(0, host="h")])
    with Service(db) as service:
        for path, route, method, body in [(f"/clusters/{column(db, 'SELECT id FROM clusters')[0]}", "", "PATCH", {}),
                                          ("/hosts/h", "/mark", "POST", {"mark": "drained"})]:
            body |= {"revision": service.get(path)["revision"]}
            for _ in range(2):
                service.api(method, path + route, body | {"note": "Ana's", "by": "Ana"})
            stale = service.api(method, path + route, body | {"note": "Ben's"}, status=409)
            assert [(each["author"], each["facts"]["note"]) for each in stale["meanwhile"]] == [("Ana", "Ana's")]
            service.api(method, path + route, body | {"note": "Ben's", "revision": stale["revision"]})
            assert [each["undone"] for each in service.api("POST", path + "/undo")["trail"]] == [False, True, False]
            service.api(method, path + route, body | {"revision": "1"}, status=400)


def test_a_merged_cluster_is_known_to_the_gate_and_a_split_and_a_merge_are_undone(db):
    load(db, [crash(0, *TOP, "a"), crash(1, *TOP, "b"), crash(2, "other")])
    whole, other = column(db, "SELECT id FROM clusters ORDER BY crashes DESC")
    with Service(db, env=TOKENS) as service:
        merge = ("POST", f"/clusters/{whole}/merge", {"clusters": [other]})
        service.api(*merge, status=403, token=READ)
        service.api("PATCH", f"/clusters/{whole}", {"state": "ignored"})
        assert service.api(*merge)["crashes"] == 3
        (arrived,) = service.api("POST", "/records?baseline=branch=main", [crash(3, "other")])["crashes"]
        assert (arrived["cluster_id"], arrived["new_cluster"], arrived["gate"]) == (whole, False, "known")
        service.api("POST", f"/clusters/{whole}/split", status=400)
        assert service.api("POST", f"/clusters/{other}/undo")["crashes"] == 2
        assert len(service.api("POST", f"/clusters/{whole}/split", {"frames": 1})["other_parts"]) == 1
        assert [each["crashes"] for each in service.get("/clusters")["clusters"]] == [2, 1, 1]
        service.api("POST", f"/clusters/{whole}/merge", {"clusters": ["ffffffffffff"]}, status=404)


def test_pushed_symbols_name_the_release_of_earlier_and_later_crashes(db, tmp_path):
    binary = lab.build("crash.c", tmp_path / "bin" / "crash")
    (record,) = lab.rows("analyze", lab.dump([binary, "null_deref"], tmp_path / "core"))
    build = record["build_id"]
    load(db, [crash(0, labels={"release": "1.0"}, time="2026-03-01")])
    (cluster,) = column(db, "SELECT id FROM clusters")
    with Service(db, env=TOKENS) as service:
        def push(*flags):
            return lab.run("symbols", "push", binary, "--server", service.url, *flags, env={"EPICORE_TOKEN": UPLOAD})

        service.api("PATCH", f"/clusters/{cluster}", {"state": "resolved", "resolved_in": "1.1"})
        service.api("POST", "/records", [crash(1, build_id=build, time="2026-03-02")])
        assert service.get(f"/clusters/{cluster}")["state"] == "resolved"
        push("--release", "1.22")
        assert "stays in release 1.22" in push("--release", "1.2").stderr
        push("--release", "1.2", "--replace")
        service.api("POST", "/records", [crash(2, "other", build_id=build, time="2026-03-03")])
        shown = service.get(f"/clusters/{cluster}")
        assert (shown["state"], shown["first_release"], shown["last_release"]) == ("regressed", "1.0", "1.2")
        assert [(each["release"], each["crashes"]) for each in service.get("/releases")["releases"]] == [
            ("1.2", 2), ("1.0", 1)]
        assert [each["change"] for each in service.get("/releases/compare?old=1.0&new=1.2")["clusters"]] == [
            "new", "same"]
        service.get("/releases/compare?old=1.0&new=9", status=404)
        assert [(each["first_release"], each["last_release"]) for each in service.get("/clusters")["clusters"]] == [
            ("1.0", "1.2"), ("1.2", "1.2")]

        service.api("POST", "/records", [crash(n, "third", build_id=build, time="2026-03-03") for n in (3, 4)])
        for offset, listed in enumerate([[("new", 2), ("same", 1)], [("new", 1)]]):
            part = service.get(f"/releases/compare?old=1.0&new=1.2&limit=1&offset={offset}")
            assert [(each["change"], each["new_crashes"]) for each in part["clusters"]] == listed
            assert (part["changes"]["new"], part["changes"]["gone"], part["more"]) == (2, 0, offset == 0)
