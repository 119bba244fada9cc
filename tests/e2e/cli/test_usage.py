"""Wrong usage has one wording for each kind of mistake, exits 2 and does nothing."""

import dataclasses
import json
import re
from datetime import datetime, timedelta, timezone

import pytest

import lab
from commands import USE_OF, USES, flags_of, help_of

WHAT_IS_WANTED = {"N": "(a whole number|the number)", "SIZE": "a size", "DURATION": "a duration", "TIME": "a time",
                  "AMOUNT": "a number"}
PATHS_TO_READ = ["--rules", "--root", "--sysroot", "--cores-in"]


def refusal(desk, use, more=""):
    before = desk.files()
    done = desk.use(use, more, status=2)
    assert done.stdout == "" and desk.files() == before
    said = re.fullmatch(rf"epicore: (.*); see 'epicore {use.name} --help'\n", done.stderr)
    assert said, done.stderr
    return said[1]


@pytest.mark.plain_only
@pytest.mark.parametrize("use", USES, ids=str)
def test_an_unknown_option_and_a_missing_or_surplus_value(desk, use):
    assert refusal(desk, use, "--frobnicate=hunter2") == "unknown option --frobnicate"
    assert refusal(desk, use, "--json=yes") == "--json takes no value"
    assert refusal(desk, use, "--db --json") == refusal(desk, use, "--db ''") == "--db needs FILE"


@pytest.mark.plain_only
@pytest.mark.parametrize("use", USES, ids=str)
def test_a_missing_or_surplus_argument(desk, use):
    arguments = help_of(use.name).splitlines()[0].removeprefix(f"usage: epicore {use.name}")
    arguments = arguments.replace("[OPTION...]", "").strip()
    if arguments and not arguments.startswith("["):
        assert refusal(desk, dataclasses.replace(use, words="")) == f"{use.name} needs {arguments}"
    if "..." not in arguments:
        assert refusal(desk, use, "surplus") == "unexpected argument 'surplus'"


@pytest.mark.plain_only
@pytest.mark.parametrize("use", USES, ids=str)
def test_a_bad_value_is_quoted_with_its_flag_and_what_is_wanted(desk, use):
    for flag, kind in flags_of(use.name).items():
        wanted = " or ".join(kind.replace("|", ", ").rsplit(", ", 1)) if "|" in kind else WHAT_IS_WANTED.get(kind)
        watch = "--watch" if (use.name, flag) == ("ingest", "--interval") else ""
        if wanted:
            assert re.match(f"{flag}: 'soon' is not {wanted}", refusal(desk, use, f"{flag} soon {watch}"))


@pytest.mark.parametrize("use", USES, ids=str)
def test_a_path_that_an_option_names_must_be_there(desk, use):
    flags = [flag for flag in flags_of(use.name) if flag in PATHS_TO_READ and use.name != "capture"]
    for flag in flags + ["--symbols"] * ("--sysroot" in flags):
        assert refusal(desk, use, f"{flag} gone") == f"{flag}: gone: No such file or directory"


def test_capture_keeps_the_core_whatever_its_root(desk):
    assert (desk.folder / json.loads(desk.use(USE_OF["capture"], "--root gone --json").stdout)["path"]).exists()


@pytest.mark.parametrize("name, more, said", [
    ("clusters", "--csv --json", "--csv does not go with --json"),
    ("clusters", "--labels region", "--labels: give KEY=VALUE, such as region=us-west"),
    ("clusters", "--since 1d --until 2d", "--since must be before --until"),
    ("hosts", "--suspect --limit 1", "--limit does not go with --suspect"),
    ("hosts", "--physical", "--physical needs --suspect"),
    ("ingest", "--watch --dry-run", "--watch does not go with --dry-run"),
    ("ingest", "--watch --junit x", "--watch does not go with --junit"),
    ("ingest", "--interval 1s", "--interval needs --watch"),
    ("ingest", "--timeout 0", "--timeout: '0' is not a duration above 0"),
    ("ingest", "--memory-limit 1M", "--memory-limit: '1M' is not a size of at least 16.0 MiB"),
    ("import hosts", "--current --replace", "--current does not go with --replace"),
    ("import samples", "--until 1d", "--until needs --prometheus"),
    ("reclassify", "--rules . --built-in", "--rules does not go with --built-in"),
    ("agent", "--spool s --db d", "--spool does not go with --db"),
    ("agent", "--stall 2", "--stall: '2' is not a duration from 1ms to 1s"),
    ("upload", "--full --no-specimens", "--full does not go with --no-specimens"),
    ("serve", "--key gone", "--key needs --cert"),
    ("serve", "--cert gone --key core", "--cert: gone: No such file or directory"),
    ("clusters", "--sicne 1d", "unknown option --sicne (is it --since?)"),
    ("clusters", "-json", "unknown option -json (is it --json?)"),
    ("clusters", "--by", "--by needs KEY")])
def test_options_that_do_not_fit(desk, name, more, said):
    assert refusal(desk, USE_OF[name], more) == said


@pytest.mark.parametrize("name, words, said", [
    ("mark", "web-1 fixed", "'fixed' is not drained, repaired or none"),
    ("triage", "{cluster} fixed", "'fixed' is not open, resolved or ignored")])
def test_a_bad_word_is_quoted_with_the_choices(desk, name, words, said):
    assert refusal(desk, dataclasses.replace(USE_OF[name], words=words)) == said


@pytest.mark.parametrize("words, said", [
    ("frobnicate", "unknown command 'frobnicate'"),
    ("cluster", "unknown command 'cluster' (is it 'clusters'?)"),
    ("analyse core", "unknown command 'analyse' (is it 'analyze'?)"),
    ("import host x", "unknown command 'import host' (is it 'import hosts'?)"),
    ("--since 1d clusters", "--since goes after a command")])
def test_an_unknown_command(words, said):
    assert lab.run(*words.split(), status=2).stderr == f"epicore: {said}; see 'epicore --help'\n"


def test_the_common_options_may_stand_anywhere(desk):
    desk.db.rename(desk.folder / "hosts")
    for words in "--db hosts --json symbols missing", "symbols --db=hosts missing --json":
        assert desk.run(*words.split()).stdout == ""


def test_a_value_that_looks_like_an_option_follows_an_equals_sign(desk):
    assert '"note":"--json"' in desk.use(USE_OF["triage"], "--note=--json --json").stdout
    assert '"note":"--x"' in desk.use(USE_OF["triage"], "--note --x --json").stdout


def test_every_spelling_of_a_duration_is_the_same_duration(desk):
    (desk.folder / "hosts.csv").write_text("host,price\nweb-0,2\nweb-1,2\nweb-2,2\n")
    desk.use(USE_OF["import hosts"])
    for spelling in "5400", "5400s", "90m", "1.5h", "1h30m":
        assert lab.rows("clusters", "--restart-time", spelling, "--db", desk.db)[0]["cost"] == 3003


def test_a_crashs_time_may_be_given_as_how_long_ago(small_core):
    time = datetime.fromisoformat(lab.analyze(small_core.path, "--time", "2d")["time"][:19] + "+00:00")
    assert abs(datetime.now(timezone.utc) - timedelta(days=2) - time) < timedelta(hours=1)
