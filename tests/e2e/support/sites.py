"""Databases to make pages of, and the fixtures that the tests of the report and of the service share."""

import random
from datetime import datetime, timedelta

import pytest

import browser
import lab
from records import crash, frame, load, rules
from service import TOKENS, Service

HOSTILE = "<script>alert(1)</script>\"'><img src=//x.invalid onerror=alert(2)>&amp;\u202e/../" + "W" * 300
SECRET_WORD, SECRET_MESSAGE = "0x3233726574646e75", "password=hunter2"
LINKED_RULES = {"tags/seen.rule": "when: symbol = 'alpha'\nsee-also: guessed\nexplanation: Seen for sure.\n",
                "tags/guessed.rule": "when: symbol = 'beta'\n"}


def day(number):
    return f"{datetime(2026, 1, 1) + timedelta(days=number):%Y-%m-%dT%H:%M:%SZ}"


def fleet_records():
    """Sixty days of forty hosts. h0 goes bad on CPU 5; one bug starts on day 40; one needs an old CPU."""
    draw = random.Random(5)
    numbers = iter(range(10**6))

    def some(count, *stack, hosts=range(40), since=0, **fields):
        for _ in range(count):
            host = draw.choice(hosts)
            yield crash(next(numbers), *stack, **{
                "host": f"h{host}", "time": day(draw.uniform(since, 60)), "cpu": draw.randrange(16),
                "cpu_model": "old" if host >= 32 else "new", "labels": {"region": f"r{host % 3}"}, **fields})

    returned = {"features": {"arrival": "return", "target": "0x0"}, "returned_from": "decode",
                "registers": {"rsp": "0x7ff0"},
                "red_zone": [{"offset": -8, "value": "0x0", "kind": "zero"},
                             {"offset": -16, "value": "0x5511", "kind": "return-address", "points_at": "decode+0x12"},
                             *({"offset": -8 * n, "value": "0x7", "kind": "other"} for n in range(3, 17))]}
    yield from some(300, "alpha", "serve", "main")
    yield from some(100, "beta", "serve", "main")
    yield from some(90, frame("scan", trust="reconstructed"), "main", frame("stale", trust="scan"), **returned)
    yield from some(80, "late", "main", since=40)
    yield from some(60, "vector", "main", hosts=range(32, 40), signal="SIGILL", si_code="ILL_ILLOPN", features={})
    for site in range(9):
        yield from some(1, f"site{site}", "main", hosts=[0], since=45, cpu=5, features={"stack_slip": 8})


def make_fleet(folder):
    db = folder / "fleet.db"
    load(db, fleet_records(), "--rules", rules(folder / "rules", LINKED_RULES))
    inventory = "host,from,until,cpus\n" + "".join(f"h{n},{day(0)},{day(60)},16\n" for n in range(40))
    lab.run("import", "hosts", "-", "--db", db, input=inventory)
    (folder / "cycles").write_text("main;serve;alpha 10\nmain;serve;beta 90\n")
    lab.run("import", "profile", folder / "cycles", "--program", "server", "--db", db)
    return db


def make_hostile(folder):
    texts = dict.fromkeys(("program", "cpu_model", "build_id", "message", "instruction", "returned_from"), HOSTILE)
    frames = frame(HOSTILE, HOSTILE, trust=HOSTILE, file=HOSTILE), frame(None, HOSTILE)
    records = [crash(n, f"f{n % 2}", *frames, **texts, host=[HOSTILE, "Web", "web", "..", ""][n % 5], time=day(n / 24),
                     labels={HOSTILE: HOSTILE}, problems=[HOSTILE], cpu=[2**62, -1, 3][n % 3],
                     red_zone=[{"kind": HOSTILE, "points_at": HOSTILE}]) for n in range(20)]
    rule = f"when: 1\nsummary: {HOSTILE}\nadvice: {HOSTILE}\n"
    load(folder / "x.db", records, "--rules", rules(folder / "rules", {"tags/all.rule": rule}))
    return folder / "x.db"


def secretive_crash():
    """It has a piece of the program's data wherever one can get into a record."""
    return crash("secret", frame(None, None, SECRET_WORD), "serve", "main", host="h1", time=day(1),
                 message=SECRET_MESSAGE, fault_address=SECRET_WORD, instruction=f"movabs ${SECRET_WORD}, %rax",
                 features={"arrival": "return", "target": SECRET_WORD}, returned_from="decode",
                 registers={"rsp": SECRET_WORD, "rax": SECRET_WORD}, problems=[f"cannot read {SECRET_WORD}"],
                 red_zone=[{"offset": -8, "value": SECRET_WORD, "kind": "other"},
                           {"offset": -16, "value": "0x55aa5511", "kind": "code", "points_at": "decode+0x12"}])


def secrets_in(text):
    return [secret for secret in (SECRET_WORD[2:], SECRET_MESSAGE, "55aa5511") if secret in text]


@pytest.fixture
def site(db):
    """A service with six crashes, in three clusters and on two hosts."""
    load(db, [crash(n, f"f{n % 3}", "main", host=f"h{n % 2}", time=day(n)) for n in range(6)])
    with Service(db) as service:
        yield service


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, small_core):
    """It has tokens, tight limits, and one crash with a specimen."""
    with Service(tmp_path_factory.mktemp("guarded") / "db", "--upload-limit", "32M", "--sql-timeout", "60",
                 "--allow-host", "crashes.test", env=TOKENS) as started:
        (started.crash,) = started.api("PUT", "/cores?host=a", small_core.data)["crashes"]
        yield started


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with browser.start(tmp_path_factory.mktemp("profile")) as started:
        yield started
