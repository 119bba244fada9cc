"""What goes wrong after the usage was right exits 1, with a line that names the thing and the cause."""

import dataclasses
import os
import re

import pytest

from commands import USE_OF, USES, flags_of
from packing import eventually

WITH_DATABASE = [use for use in USES if use.database]


def last_words(done):
    assert all(line.startswith("epicore: ") for line in done.stderr.splitlines())
    return done.stderr.splitlines()[-1].removeprefix("epicore: ")


@pytest.mark.parametrize("use", [use for use in USES if use.name != "serve"], ids=str)
def test_only_what_stores_new_things_makes_a_missing_database(desk, use):
    done = desk.use(use, "--db new.db", status=None)
    assert (desk.folder / "new.db").exists() == (use.database == "makes")
    if use.database == "reads":
        assert done.returncode == 1 and last_words(done).startswith("new.db: no such database; ")
    else:
        assert "new.db" not in done.stderr


@pytest.mark.parametrize("use", WITH_DATABASE, ids=str)
def test_a_damaged_database_is_named_and_left_as_it_is(desk, use):
    whole = desk.db.read_bytes()
    for damaged, cause in (b"words " * 400, "not a database; "), (whole[:len(whole) // 2], "malformed; "):
        desk.db.write_bytes(damaged)
        done = desk.use(use, status=1)
        assert last_words(done).startswith("epicore.db: ") and cause in done.stderr and done.stdout == ""
        assert desk.db.read_bytes() == damaged


@pytest.mark.parametrize("use", [use for use in USES if use.source], ids=str)
def test_a_missing_input_is_named(desk, use):
    done = desk.use(dataclasses.replace(use, words=use.words.replace(use.source, "gone")), status=1)
    assert done.stderr.startswith("epicore: gone: No such file or directory\n")


@pytest.mark.parametrize("words", ["show nope", "triage nope open", "mark nope drained", "prune --forget-source nope"])
def test_an_unknown_name_is_quoted_with_where_to_find_the_right_one(desk, words):
    assert re.fullmatch(r"no [a-z, ]+ 'nope'; .*'.*' lists? them", last_words(desk.run(*words.split(), status=1)))


def test_a_bad_condition_is_blamed_on_its_flag(desk):
    uses = [use for use in USES if "--where" in flags_of(use.name)]
    assert len(uses) >= 4
    for use in uses:
        assert last_words(desk.use(use, "--where nope", status=1)).startswith("--where: no such column: nope; ")


@pytest.mark.parametrize("name, more", [
    *[(use.name, "") for use in USES if "{server}" in use.words], ("ingest", "--queue {queue}"),
    ("ingest", "{server}/core --retries 0"), ("analyze", "{server}/core --retries 0")])
def test_an_unreachable_server_is_named(desk, name, more):
    address = desk.names["server"].removeprefix("http")
    said = desk.use(USE_OF[name], more.format(**desk.names), status=1).stderr
    assert re.match(rf"epicore: (http|nats){address}\S*: .*connect", said)


@pytest.mark.parametrize("use", [use for use in USES if use.prints and "{server}" not in use.words], ids=str)
def test_output_that_cannot_be_written_is_a_failure(desk, use):
    ways = {">/dev/full": "No space left on device", ">&-": "Bad file descriptor"}
    if use.name == "capture":
        del ways[">&-"]  # which is how the kernel starts it
    for redirection, cause in ways.items():
        (desk.folder / "copy.db").unlink(missing_ok=True)
        done = desk.redirect(use, redirection)
        assert done.returncode == 1 and last_words(done) == f"cannot write the output: {cause}"


def test_the_cause_of_output_that_was_lost_along_the_way_is_named(desk):
    assert last_words(desk.redirect(USE_OF["sql"], ">/dev/full", "--csv")).endswith("No space left on device")


def test_a_gate_or_a_commands_status_wins_over_lost_output(desk):
    assert desk.redirect(USE_OF["ingest"], ">/dev/full", "--fail-on-new").returncode == 3
    dies = dataclasses.replace(USE_OF["run"], words="-- sh -c 'kill -KILL $$'")
    assert desk.redirect(dies, ">/dev/full", "--json").returncode == 128 + 9


def test_no_file_or_socket_takes_the_number_of_a_closed_stream(db, background):
    serve = background("serve", "--listen", "127.0.0.1:0", "--db", db, preexec_fn=lambda: os.closerange(0, 3))
    eventually(db.exists)
    assert [os.readlink(f"/proc/{serve.pid}/fd/{fd}") for fd in range(3)] == ["/dev/null"] * 3
