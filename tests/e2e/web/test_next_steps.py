"""The pages say what to do next, and their filters and queries do what they seem to."""

import html
import re
import socket
from urllib.parse import quote

import lab
from live_pages import listed, page, words
from records import crash, load, rules
from service import Service, eventually
from sites import day

ENDLESS = quote("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n")


def menu(text, name):
    """{choice: its count}"""
    choice = f'[?;]{name}=[^"&]*" aria-current="\\w+">(?:<i[^>]*></i>)?<span>([^<]*)</span><small>(\\d+)'
    found = re.findall(choice, text.partition(f"<span>All {name[:4]}")[2].partition("</details>")[0])
    return {choice: int(count) for choice, count in found}


def test_menus_count_under_the_other_filters_and_rows_keep_them(db):
    load(db, [crash(n, f"f{n % 2}", host=f"h{n % 3}", build_id="ab"[n % 2] * 40, labels={"release": f"1.{n // 6}"},
                    time=day(n), **({"signal": "SIGILL", "si_code": "ILL_ILLOPN", "features": {}} if n == 0 else {}))
              for n in range(12)])
    with Service(db) as service:
        text = page(service, "/crashes", host="h0", release="1.0")
        assert (menu(text, "host"), menu(text, "build_id")) == ({"h0": 2, "h1": 2, "h2": 2}, {"a" * 40: 1, "b" * 40: 1})
        assert menu(text, "label") == {"null-deref": 1, "illegal-instruction": 1} and ">Build<" in text
        (link,) = re.findall('class="name" href="([^"]*)">null-deref', page(service, "/labels", host="h0"))
        assert sorted(re.findall(r"<b>(\d+)</b>", page(service, html.unescape(link)))) == ["1", "2"]

        mistyped = page(service, "/crashes", 400, since="yesterdy", host="h0")
        assert 'value="yesterdy"' in mistyped and "1–4 of 4" in mistyped
        assert "What changed" in page(service, "/releases", old="1.0", new="1.1")
        assert len(listed(service, "/crashes", release="1.1")) == 6


def test_a_label_keeps_its_colour_whatever_its_rank(db, tmp_path):
    def colours():
        return {name: colour for colour, name in re.findall(r'dot (c\d+)"></i><span>([\w-]+)', page(service, "/gaps"))}

    own = rules(tmp_path, {"labels/my.rule": "priority: 1\nwhen: symbol = 'mine'\n"})
    load(db, [crash(0), crash(1, "mine")], "--rules", own)
    with Service(db) as service:
        before = colours()
        load(db, [crash(n, "mine") for n in range(2, 5)]
             + [crash(n, signal="SIGILL", si_code="ILL_ILLOPN", features={}) for n in range(5, 15)])
        assert len(before) == 2 and before.items() < colours().items() and len(set(colours().values())) == 3


def test_upload_and_the_crashs_page_say_that_names_are_missing_and_give_the_command_that_supplies_them(db, tmp_path):
    binary = lab.build("crash.c", tmp_path / "build" / "crash")
    lab.shell("strip", "-o", tmp_path / "crash", binary)
    core = lab.dump([tmp_path / "crash", "null_deref"], tmp_path / "core")
    with Service(db) as service:
        command = f"epicore symbols push BUILD_FOLDER --server {service.url}"
        assert command in lab.run("upload", core, "--server", service.url).stderr
        path = f"/crashes/{service.sql('SELECT id FROM crashes')[0][0]}"
        text = words(page(service, path))
        assert "Function names are missing. crash (build id" in text and command in text
        lab.run(*command.replace("BUILD_FOLDER", str(binary.parent)).split()[1:])
        eventually(lambda: "names are missing" not in page(service, path))
        assert f"export DEBUGINFOD_URLS={service.url}" in page(service, path)
        service.api("POST", "/records", [crash(0, problems=["no binary for x; pass --symbols DIR"])])
        text = words(page(service, f"/crashes/{crash(0)['id']}"))
        assert f"for x; supply it with '{command}'" in text and "--symbols" not in text
        for stored in db.parent.glob(f"{db.name}.symbols/**/*"):
            if stored.is_file():
                stored.unlink()
        assert "This server lacks its program" in page(service, path)


def test_a_query_ends_when_its_client_goes_whether_it_runs_or_waits(db):
    with Service(db, "--sql-timeout", "1h") as service:
        clients = [socket.create_connection(("127.0.0.1", service.port)) for _ in range(3)]
        for client, path in zip(clients, ("/sql?q=", "/api/v1/sql?q=", "/sql.csv?q=")):
            client.sendall(f"GET {path}{ENDLESS} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        eventually(lambda: "3 other queries are running" in page(service, "/sql"))
        for client in clients:
            client.close()
        eventually(lambda: "other quer" not in page(service, "/sql"))
        assert service.sql("SELECT 1") == [[1]]


def test_the_card_of_two_causes_has_a_step_for_each(db, tmp_path):
    slipped = {"features": {"stack_slip": 8}, "host": "h0", "cpu": 5}
    load(db, [crash(n, "update", host=f"h{1 + n % 30}", time=day(n / 2)) for n in range(90)]
         + [crash(f"proved {n}", "race", host=f"h{n + 1}", time=day(n)) for n in range(3)]
         + [crash(f"slip {n}", "update" if n < 8 else f"site{n}", time=day(20 + n), **slipped) for n in range(16)],
         "--rules", rules(tmp_path, {"tags/race.rule": "when: symbol = 'race'\nsignature: the race\n"}))
    lab.run("hosts", "--db", db)
    with Service(db) as service:
        card = page(service, "/").partition("</article>")[0]
    software, hardware = map(words, re.findall("<li>(.*?)</li>", card))
    assert software.startswith("For null-deref: the card “A known issue: the race”")
    assert hardware.startswith("For misaligned-stack:") and "Host h0" in hardware and "began on" not in card
