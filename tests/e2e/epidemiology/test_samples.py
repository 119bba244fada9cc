"""Storing samples, their rates, their views and their thinning."""

import random

import lab
import pytest
import records
from history import BYTES, MEMORY, START, at, load, sample, stored
from records import column
from service import Service

SYMBOLS = 'node_infiniband_symbol_error_total{device="mlx5_0",port="1"}'


def test_any_values_in_any_order_and_any_batches_read_back_exactly(db):
    draw = random.Random(1)
    kinds = {"flat_total": lambda n: 7, "busy_total": lambda n: n * 10**9 + draw.randrange(10**8),
             "decimal": lambda n: round(draw.uniform(-5, 5), 6),
             "bits": lambda n: draw.random() * 10.0**draw.randint(-99, 99),
             "huge_total": lambda n: float(2**64 - 2048 * n), 'odd{name="é\\"<b>"}': lambda n: n % 3}
    samples = [sample(n * 37.000001, {name: kind(n) for name, kind in kinds.items() if draw.random() < 0.8} | {"n": n},
                      host=host, boot_id=draw.choice([None, "x", "y"]), monotonic=draw.choice([None, n + 0.25]))
               for n in range(300) for host in ("a", "b")]
    batches = [samples[:2], samples[2:4], samples[4:30], samples[400:], draw.sample(samples[30:400], 370)]
    assert sum(load(db, batch)["added"] for batch in batches) == 600
    assert load(db, samples) == {"added": 0, "repeated": 600, "refused": 0}
    found = stored(db, "host, metric, printf('%!.20g', value) AS value, boot_id, monotonic")
    assert [(host, metric, float(value), *rest) for host, metric, value, *rest in found] == [
        (each["host"], metric, pytest.approx(value, rel=1e-15, abs=0), each["boot_id"], each["monotonic"])
        for each in sorted(samples, key=lambda each: each["host"]) for metric, value in sorted(each["metrics"].items())]
    assert stored(db, "value", "metric = 'n'") == 2 * list(range(300))
    assert stored(db, "value", "metric = 'flat_total'") == [7] * sum("flat_total" in s["metrics"] for s in samples)


def test_a_sample_that_comes_again_joins_and_corrects_the_stored_one(db):
    load(db, [sample(0, {"x": 1, "y": 2}, boot_id="b")])
    assert load(db, [sample(0, {"y": 3, "z": 4})])["repeated"] == 1
    assert stored(db, "metric, value, boot_id") == [("x", 1, "b"), ("y", 3, "b"), ("z", 4, "b")]


def steady(count, first=0, **fields):
    return [sample(60 * n, 10**6 + 600 * n, **fields) for n in range(first, first + count)]


def set_back(seconds, monotonic):
    """Ten bytes a second, on a clock that is set back after ten minutes."""
    return [sample(60 * n - seconds * (n >= 10), 10**6 + 600 * n, **({"monotonic": 60 * n} if monotonic else {}))
            for n in range(30)]


TRAPS = {
    "a reboot": steady(10) + [sample(600 + 60 * n, 600 * n) for n in range(10)],
    "a reboot that hides its drop": steady(10, boot_id="1") + [sample(600 + 60 * n, 10**9 + 600 * n, boot_id="2")
                                                               for n in range(10)],
    "a wrap": [sample(60 * n, (2**32 - 3000 + 600 * n) % 2**32) for n in range(20)],
    "one reading of zero": steady(10) + [sample(600, 0)] + steady(10, 11),
    "one wild reading": steady(10) + [sample(600, 2**40)] + steady(10, 11),
    "a frozen counter": steady(10) + [sample(60 * n, 10**6 + 5400) for n in range(10, 15)] + steady(10, 15),
    "a gap": steady(10) + steady(10, 50),
    "a clock set forward": set_back(-3000, True),
    **{f"a clock set back {seconds} s{', with no other' * (not monotonic)}": set_back(seconds, monotonic)
       for seconds in (50, 59.5, 70, 250, 3600) for monotonic in (True, False)},
}


def test_no_trap_makes_a_spike_and_most_rates_survive_it(db):
    load(db, [each | {"host": name} for name, samples in TRAPS.items() for each in samples])
    query = "SELECT host, max(rate) AS most, total(rate = 10) / count(*) AS right FROM samples GROUP BY 1"
    assert len(rows := lab.sql(db, query)) == len(TRAPS)
    for row in rows:
        assert row["most"] == 10 and row["right"] >= 0.6, row


def test_a_real_burst_stays_one(db):
    values = [0, 0, 0, 6000, 6000, 6600, 7200, 67200, 67800, 68400]
    load(db, [sample(60 * n, value) for n, value in enumerate(values)] + [sample(545, 73400, monotonic=9)])
    assert stored(db, "rate") == [None, 0, 0, 100, 0, 10, 10, 1000, 10, 10, None]


def test_a_counter_at_its_maximum_and_pressure_past_all_time_are_unknown(db):
    load(db, [sample(10 * n, {SYMBOLS: symbols, MEMORY: stalled, "gauge": n})
              for n, (symbols, stalled) in enumerate([(65000, 0), (65100, 1), (65535, 500), (65535, 510.5)])])
    assert stored(db, "rate", f"metric = '{SYMBOLS}'") == [None, 10, None, None]
    assert stored(db, "rate", f"metric = '{MEMORY}'") == [None, 0.1, None, 1]
    assert stored(db, "rate", "metric = 'gauge'") == [None] * 4


@pytest.mark.parametrize("condition", [
    "host = 'a'", "host IN ('b', 'c')", "host = 'A' COLLATE NOCASE", "host = NULL", "metric = 'x'",
    "host = 'a' OR metric = 'x'", f"time = '{at(3600)}'", f"time > '{at(7300)}' AND time <= '{at(30000)}'",
    "time < '2026-03-02'", "time >= '2026-03-02 05:00'", "time <= '2026-03-01 05:00'", "time > '2026-03'",
    "time < '2026-03-01T99'", "time > 5", "time < 'soon'"])
def test_a_narrowed_search_finds_what_a_whole_one_does(tmp_path_factory, condition):
    db = tmp_path_factory.getbasetemp() / "narrowed.db"
    if not db.exists():
        load(db, [sample(1200 * n, {"x": n, BYTES: n * n}, host) for n in range(80) for host in "ab"])
    totals = f"SELECT count(*), total(value), total(rate) FROM {{}} WHERE {condition}"
    whole = "WITH whole AS MATERIALIZED (SELECT * FROM samples) " + totals.format("whole")
    assert lab.sql(db, totals.format("samples")) == lab.sql(db, whole)


def busy_day(db):
    """Ten bytes a second, but a hundred in the five minutes before a crash at hour 6, and a thousand after it."""
    rises = [10 * (100 if 2130 < n <= 2160 else 1000 if 2160 < n < 2170 else 10) for n in range(4320)]
    totals = [0]
    for rise in rises[1:]:
        totals.append(totals[-1] + rise)
    load(db, [sample(10 * n, {BYTES: total, "gauge": n % 30}) for n, total in enumerate(totals)])
    records.load(db, [records.crash("seen", host="a", time=at(21605)), records.crash("unseen", host="b", time=at(0)),
                      records.crash("timeless", host="a")])


def test_the_rates_before_a_crash_hold_nothing_from_after_it(db):
    busy_day(db)
    rows = lab.sql(db, "SELECT crash_id, host, metric, rate, usual, percentile FROM crash_rates ORDER BY metric")
    assert [tuple(row.values()) for row in rows] == [(records.id_of("seen"), "a", "gauge", 14.5, 14.5, 50),
                                                     (records.id_of("seen"), "a", BYTES, 100, 10, 100)]
    (first, *_) = lab.rows("show", records.id_of("seen"), "--db", db)[0]["history"]
    assert (first["metric"], first["stands_out"]) == (BYTES, True)
    assert (first["levels"][0], first["levels"][59], first["levels"][60]) == (10, 100, 1000)
    text = lab.run("show", records.id_of("seen"), "--db", db).stdout
    assert "100 B/s     10 B/s  received bytes, eth0" in text and "▂▃█████│██▂" in text
    assert "half hour" not in lab.run("show", records.id_of("unseen"), "--db", db).stdout


def test_a_join_looks_up_each_crashs_samples_and_does_not_unpack_them_all(db):
    busy_day(db)
    query = "SELECT value FROM crashes JOIN samples USING (host) WHERE samples.time = crashes.time"
    scans = [row["detail"].split()[1] for row in lab.sql(db, f"EXPLAIN QUERY PLAN {query}") if row["parent"] == 0]
    assert scans.index("crash") < scans.index("sample_points")


def test_the_service_answers_from_the_same_views(db):
    busy_day(db)
    last_hour = f"SELECT count(*) FROM samples WHERE time >= '{at(18000)}' AND time < '{at(21600)}'"  # never thinned
    query = f"SELECT rate, ({last_hour}) FROM crash_rates WHERE usual = 10"
    with Service(db) as service:
        assert service.api("POST", "/sql", query)["rows"] == [[100, 720]]


def test_thinning_spares_the_hours_around_a_crash_and_changes_no_comparison(db):
    busy_day(db)
    before, size = lab.sql(db, "SELECT * FROM crash_rates"), column(db, "SELECT bytes FROM sampled_hosts")
    assert lab.rows("prune", "--dry-run", "--db", db)[0]["hours_thinned"] == 10
    assert column(db, "SELECT bytes FROM sampled_hosts") == size
    assert [lab.rows("prune", "--db", db)[0]["hours_thinned"] for _ in range(2)] == [10, 0]
    per_hour = "SELECT count(*) FROM samples WHERE metric = 'gauge' GROUP BY substr(time, 1, 13)"
    assert column(db, per_hour) == [12] * 5 + [360] * 2 + [12] * 5
    assert set(stored(db, "value", f"metric = 'gauge' AND unix_time < {START + 3600}")) == {14.5}
    assert lab.sql(db, "SELECT * FROM crash_rates") == before


def test_dropped_samples_leave_the_usual_level_of_a_crash_and_forget_other_hosts(db):
    load(db, [sample(600 * n, n, host) for n in range(300) for host in "ab"] + [sample(0, 1, "stopped")])
    records.load(db, [records.crash(1, host="a", time=at(24 * 3600))])
    lab.run("prune", "--samples", "1d", "--db", db)
    assert lab.sql(db, "SELECT host, first_sample FROM sampled_hosts") == [{"host": "a", "first_sample": at(12 * 3600)}]
    assert stored(db, "time")[-1] == at(37 * 3600 - 600)


def test_a_host_that_floods_an_hour_is_refused_and_the_others_are_not(db):
    done = lab.run("import", "samples", lab.write_lines(db.with_suffix(".in"), [
        sample(n / 10, n) for n in range(14401)] + [sample(0, 1, "b")]), "--db", db, status=1)
    assert "14400 samples" in done.stderr and stored(db, "host") == ["b"]


def describing(seconds, machine="m1", booted=-100, **labels):
    return sample(seconds, 1, inventory={"from": at(booted), "machine": machine, "cpu_model": "Milan", "cpus": 8,
                                         "labels": labels})


def inventory(db, columns):
    return [tuple(row.values()) for row in lab.sql(db, f"SELECT {columns} FROM inventory ORDER BY 1")]


def test_an_agent_keeps_its_hosts_life_across_reboots_and_a_successor_gets_another(db):
    load(db, [describing(0, kernel="6.1"), describing(9000, booted=8900, kernel="6.6")])
    load(db, [describing(600, kernel="late"), describing(20000, "m2", booted=19000)])
    assert inventory(db, '"from", until, cpus, labels') == [
        (at(-100), at(12600), 8, '{"kernel":"6.6"}'), (at(19000), at(23600), 8, None)]


@pytest.mark.parametrize("agent_first", [True, False])
def test_an_imported_row_has_the_last_word_and_the_agent_fills_its_gaps(db, agent_first):
    if agent_first:
        load(db, [describing(0)])
    lab.run("import", "hosts", "-", "--db", db, input="host,weight,cpus,zone\na,3,64,east\n")
    load(db, [describing(600, zone="west", kernel="6.1")])
    assert inventory(db, "until, weight, cpus, cpu_model, labels") == [
        (None, 3, 64, "Milan", '{"kernel":"6.1","zone":"east"}')]


def test_an_agents_labels_hold_from_when_they_were_seen(db):
    load(db, [describing(0, kernel="6.1"), describing(3000, kernel="6.1"), describing(9000, booted=8900, kernel="6.6")])
    records.load(db, [records.crash(n, f"f{n}", host="a", time=at(time)) for n, time in enumerate((100, 8000, 9500))])
    assert {row["kernel"]: row["crashes"] for row in lab.rows("clusters", "--by", "kernel", "--db", db)} == {
        "6.1": 2, "6.6": 1}
