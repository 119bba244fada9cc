"""A study finds what its crashes have in common, and never what its own condition gave them."""

import html
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import fleets
import lab
import pytest
from fleets import Fleet, day_of, plants, stamp
from live_pages import page
from service import Service

COMMON = "symbol = 'common0::run'"
LATE = f"time >= '{stamp(40)}'"
IN_ZONE = "id IN (SELECT crash_id FROM labels WHERE key = 'zone' AND value = 'ams-1')"


@pytest.fixture(scope="module", params=[True, False], ids=["inventory", "other crashes"])
def db(request, tmp_path_factory):
    fleet = Fleet(3, 300)
    plants.add_caused_bugs(fleet, 200)
    plants.succession(fleet, 10)
    plants.physical_host(fleet, 12)
    fleet.add_background(2500)
    return fleets.load(fleet, tmp_path_factory.mktemp("studied") / "fleet.db", request.param)


def study(db, where, *options):
    (found,) = lab.rows("study", *(["--where", where] if where else []), *options, "--db", db)
    return found


def factors(found):
    return [(factor["dimension"], factor["value"]) for factor in found["factors"] if factor["dimension"] != "program"]


@pytest.mark.parametrize("setting", [
    LATE, f"time BETWEEN '{stamp(20)}' AND '{stamp(35)}'", f"(time < '{stamp(5)}' OR time > '{stamp(45)}')",
    "cpu_model = 'Icelake'", IN_ZONE, "host LIKE 'scaled-%'", "host = 'node-7'", "cpu < 4",
    "host IN (SELECT host FROM crashes GROUP BY host ORDER BY count(*) DESC LIMIT 3)",
    f"build_id IN (SELECT build_id FROM crashes WHERE time > '{stamp(50)}')",
    "id IN (SELECT crash_id FROM modules WHERE version = '2.38')", f"cpu_model = 'Milan' and {LATE}"])
def test_a_setting_is_no_finding(db, setting):
    where = f"{COMMON} AND {setting}"
    found = study(db, where)
    assert found["crashes"] == lab.sql(db, f"SELECT count(*) AS n FROM crashes WHERE {where}")[0]["n"]
    assert (found["onset"], factors(found)) == (None, []) and "mixes" not in found["finding"]


def test_parentheses_comments_and_quotes_do_not_hide_a_setting(db):
    plain = study(db, f"{COMMON} AND {LATE}") | {"where": None}
    for where in f"({LATE} AND ({COMMON})) -- and so on", f"label != 'x and y' /* and */ and {COMMON}\nAND {LATE}":
        assert study(db, where) | {"where": None} == plain


@pytest.mark.parametrize("where", [
    "symbol LIKE 'by_%' OR symbol = 'common1::run'", "label = 'abort' AND host BETWEEN 'node-1' AND 'node-3'",
    "NOT program = 'index' AND release IS NULL AND symbol > 'c' AND symbol < 'd'",
    "label = 'abort' OR label = 'null-deref' AND program = 'index'", "label = 'assertion' -- and program = 'ranker'",
    "signature GLOB '*by_zone*' AND cluster_id != '' AND cpu_model IN ('Milan', 'Genoa')",
    "json(iif(label GLOB '*::*', 'only a symbol would fail', 1)) AND label = 'abort'"])
def test_terms_that_are_asked_of_each_name_answer_as_if_asked_of_each_crash(db, where):
    found, of_each_crash = study(db, where), study(db, f"({where}\n) AND id IS NOT NULL")
    assert found["crashes"] == lab.sql(db, f"SELECT count(*) AS n FROM crashes WHERE {where}")[0]["n"] > 0
    assert found | {"where": None} == of_each_crash | {"where": None}


def test_a_random_term_draws_for_each_crash(db):
    assert 40 < study(db, "symbol = 'by_model' AND random() % 2")["crashes"] < 160


def test_readers_at_once_each_get_their_own_study(db):
    queries = [{"where": "symbol = 'by_zone'"}, {"symbol": "by_model"}, {"symbol": "by_model", "cpu_model": "Genoa"}]
    with Service(db) as service, ThreadPoolExecutor(12) as readers:
        def ask(query):
            return service.get("/study?" + urlencode(query))

        alone = list(map(ask, queries))
        assert len({found["crashes"] for found in alone[1:]}) == 2
        assert list(readers.map(ask, queries * 4)) == alone * 4


def test_a_real_cause_and_a_real_onset_show_within_a_setting(db):
    late = study(db, f"symbol = 'by_model' AND time >= '{stamp(20)}'")
    assert factors(late)[0] == ("cpu_model", "Icelake") and late["baseline"] == study(db, COMMON)["baseline"]
    local = study(db, "symbol = 'by_zone' AND cpu_model != 'Icelake'")
    assert factors(local)[0] == ("zone", "sin-1") and local["baseline"] == "other crashes"
    for setting in f"time >= '{stamp(15)}'", "cpu_model = 'Genoa'":
        assert abs(day_of(study(db, f"symbol = 'by_step' AND {setting}")["onset"]) - 36) < 3


@pytest.mark.parametrize("where", [f"{COMMON} AND {LATE} OR symbol = 'common9::run'",
                                   f"iif({COMMON}, cpu_model = 'Icelake', 0)",
                                   f"NOT (symbol != 'common0::run' OR time < '{stamp(40)}')"])
def test_a_condition_that_cannot_be_taken_apart_is_only_counted(db, where):
    found = study(db, where)
    assert found["crashes"] > 20 and (found["onset"], found["factors"]) == (None, []) and "mixes" in found["finding"]


def test_a_named_program_is_no_factor_and_keeps_its_baseline(db):
    plain, named = study(db, "symbol = 'by_model'"), study(db, "symbol = 'by_model' AND program = 'ranker'")
    assert plain["factors"][-1]["dimension"] == "program" and named["factors"] == plain["factors"][:-1]


def test_filters_are_terms_like_any_other_in_the_command_the_api_and_the_page(db):
    query = {"symbol": "by_zone", "since": stamp(20), "cpu_model": "Genoa"}
    expected = study(db, f"symbol = 'by_zone' AND time >= '{stamp(20)}' AND cpu_model = 'Genoa'") | {"where": None}
    assert study(db, None, *(f"--{name.replace('_', '-')}={value}" for name, value in query.items())) == expected
    with Service(db) as service:
        assert service.get("/study?" + urlencode(query)) == expected
        text = page(service, "/study", where="symbol = 'by_zone'", since=stamp(20), cpu_model="Genoa")
        assert expected["finding"] in html.unescape(text) and 'name="cpu_model" value="Genoa"' in text


def test_the_page_links_two_causes_and_says_which_hosts_are_one_machine(tmp_path):
    fleet = Fleet(4, 200)
    followers, guests = plants.succession(fleet, 10), plants.physical_host(fleet, 12)
    fleet.add_background(800)
    db = fleets.load(fleet, tmp_path / "fleet.db")
    finding = study(db, "label = 'misaligned-stack'")["finding"]
    assert re.search(f"{followers[0].name}, [^.]* are probably one faulty machine", finding)
    assert re.search(f"{guests[0].name}, [^.]* are one machine: they ran on the physical host metal-bad", finding)
    with Service(db) as service:
        text = page(service, "/study", where="label IN ('misaligned-stack', 'null-deref')", since=stamp(1))
        assert f'href="/hosts/{followers[0].name}"' in text and "Several of these hosts are one machine" in text
        halves = re.findall(r'href="(/study[^"]*)">Study only ([a-z-]+)', text)
        assert sorted(label for _, label in halves) == ["misaligned-stack", "null-deref"]
        for address, label in halves:
            half = study(db, f"label = '{label}'", "--since", stamp(1))
            assert half["finding"].partition(". ")[0] in service.request("GET", html.unescape(address)).text
