"""`import profile`, and shares of cycles beside shares of crashes."""

import subprocess

import lab
import pytest
import records

PERF_CHAINS = """\
# ========
worker 3 31349 [001]  3973.491156:     300 cycles:ppp:
\t            90f0 ns::parse<int>+0x360 (/opt/bin/a_long_server_name)
\t            e3da main+0x78a (/opt/bin/a_long_server_name)

worker 3 31349 [001]  3973.491406:     100 cycles:ppp:
\t            90f0 raise+0x10 (/lib/libc.so.6)
\t            e3da serve(char const*) const+0x1a (/opt/bin/a_long_server_name (deleted))

worker 3 31349 [001]  3973.491656:     900 cycles:ppp:
\tffffffff8170ea4e mmap_region+0x9ce ([kernel.kallsyms])
\t            e3da main+0x78a (/opt/bin/a_long_server_name)
"""
PERF_FLAT = """\
 a_long_server_n 31377/31378  3975.191048:  750 cpu-clock:  55e892c255b3 ns::parse+0x180 (/opt/bin/a_long_server_name)
 a_long_server_n 31377/31378  3975.205615:  250 cpu-clock:  55e892c255c9 serve.isra.0+0x19 (/opt/bin/a_long_server_name)
"""
FOLDED = "\ufeffa_long_server_name;main;ns::parse(int) 30\r\na_long_server_name;main;serve 10\r\n" \
         "a_long_server_name;main;sys_read_[k] 99\r\n"


def load(db, text, *options, **run_options):
    path = db.with_name("input.txt")
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return lab.run("import", "profile", path, "--db", db, *options, **run_options)


def profile(db):
    return [tuple(row.values()) for row in lab.sql(db, "SELECT program, symbol, share FROM profiles ORDER BY 3 DESC")]


@pytest.mark.parametrize("text", [PERF_CHAINS, PERF_FLAT, FOLDED], ids=["chains", "flat", "folded"])
def test_a_profile_names_symbols_as_crashes_do(db, text):
    load(db, text)
    assert profile(db) == [("a_long_server_name", "ns::parse", 0.75), ("a_long_server_name", "serve", 0.25)]


def test_a_bad_profile_is_named_and_changes_nothing(db):
    load(db, "server;parse 1\n")
    assert "input.txt:2: neither" in load(db, "server;serve 1\nwhat is this\n", status=1).stderr
    assert "perf script" in load(db, "PERFILE2h\n", status=1).stderr
    assert profile(db) == [("server", "parse", 1)]


def test_shares_of_crashes_stand_beside_shares_of_cycles_for_the_hosts_model(db):
    records.load(db, [records.crash(n, "parse" if n else "serve", host="h", cpu_model="Zen") for n in range(4)])
    assert [each["cycle_share"] for each in lab.rows("show", "h", "--db", db)[0]["symbols"]] == [None, None]
    load(db, "main;parse 1\nmain;serve 1\n", "--program", "server")
    load(db, "main;parse 1\nmain;idle 9\n", "--program", "server", "--cpu-model", "Zen")
    assert [(each["symbol"], each["crash_share"], each["cycle_share"])
            for each in lab.rows("show", "h", "--db", db)[0]["symbols"]] == [("parse", 0.75, 0.1), ("serve", 0.25, 0)]
    cluster = lab.rows("clusters", "--db", db)[0]["id"]
    assert "75.0%      10.0%  parse" in lab.run("show", cluster, "--db", db).stdout


@pytest.mark.plain_only
def test_real_perf_output_is_read(db, tmp_path):
    (tmp_path / "spin.c").write_text("volatile long n; __attribute__((noinline)) void spin(void) "
                                     "{ while (n++ < 100000000); } int main(void) { spin(); return 0; }")
    binary, data = lab.build(tmp_path / "spin.c", tmp_path / "a_long_program_name"), tmp_path / "perf.data"
    try:
        subprocess.run(["perf", "record", "-q", "-N", "-g", "-e", "cpu-clock:u", "-o", data, binary], check=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs perf, and a kernel that lets it sample")
    script = subprocess.run(["perf", "script", "-i", data], check=True, stdout=subprocess.PIPE, env=lab.environment())
    load(db, script.stdout)
    assert profile(db)[0][:2] == ("a_long_program_name", "spin")
