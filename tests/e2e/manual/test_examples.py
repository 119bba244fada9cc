"""Every fenced block of the README and the manual, run as it is written. examples.py says how."""

import re

import pytest

import lab
from examples import PAGES, Outcome, blocks, looks_like, run_block
from workshop import *  # noqa: F401, F403 (the fixtures)
from workshop import Workshop, places_in

pytestmark = pytest.mark.plain_only

# The starts of the commands that no test may run: why not, and what checks them instead.
NOT_RUN = {
    "scripts/quickstart": "installs packages; test_quickstart.py runs it with a binary that is built already",
    "scripts/test": "is what runs this test",
    "scripts/install-packages": "installs packages; scripts/test begins with it, and with scripts/build",
    "sudo cmake --install": "writes to /usr/local; test_install.py installs under another prefix",
    "(cd build && cpack": "installs the package; test_install.py makes and unpacks it",
    "sudo install": "writes to /etc; `scripts/check-deployment units` does it in a root of its own",
    "sudo systemctl": "starts a service; `scripts/check-deployment units` does it in a root of its own",
    "docker ": "needs a container engine; `scripts/check-deployment image` builds and runs the image with buildah",
}


def stored(count, source):
    return Outcome(f"SELECT count(*) = {count} FROM crashes WHERE source GLOB '{source}*'")


# What the commands must do, by a pattern of their text. The first that is found counts.
OUTCOMES = {
    "analyze .*--variables": Outcome(r"server = \{tree = .*served = \d+"),
    "epicore analyze": Outcome("return-to-null: .*returned to address 0"),
    "ingest .*--dry-run": Outcome(r"node-2.*region=eu"),
    "ingest .*--max-bytes": Outcome("SELECT count(*) = 3 FROM labels WHERE key = 'pod' AND value = 'leaf-0'"),
    "ingest .*--queue": Outcome("3 queued"),
    "ingest .*--watch": Outcome("SELECT watched FROM sources WHERE source GLOB 's3:*' AND status = 'ok'"),
    "ingest az:": Outcome("SELECT symbol GLOB '*updateDocument' FROM crashes WHERE source GLOB 'az:*'"),
    "ingest (s3:|/var/crash)": Outcome("^3 added"),
    "epicore worker": stored(3, "s3:"),
    "import metadata": Outcome("SELECT host = 'node-8' FROM crashes JOIN labels ON id = crash_id AND key = 'rack'"),
    "import hosts": Outcome("SELECT count(*) > 0 FROM inventory WHERE host NOT GLOB 'vm-*'"),
    "import samples --prometheus": Outcome("SELECT count(*) = 60 FROM samples WHERE host = 'node-7'"),
    "import samples": Outcome("SELECT count(*) = 2 FROM samples WHERE host = 'node-9' AND monotonic"),
    "import crashes": Outcome("SELECT count(*) > 60 FROM crashes", db="copy.db"),
    "--specimen core": Outcome(r"core\.small"),
    "^gdb": Outcome(r"#0 .*runQuery .*store\.cc:\d+.* main \("),
    "reclassify --rules": Outcome("SELECT crashes = 8 FROM clusters WHERE signature = 'known: cache eviction race'"),
    "reclassify --built-in": Outcome("SELECT count(*) = 0 FROM tags WHERE tag = 'known-cache-race'"),
    "clusters --by symbol": Outcome(r"updateDocument .* misaligned-stack"),
    "clusters --program": Outcome(r"open +4 +4 .* fleet-wide +return-to-null"),
    "epicore clusters": Outcome("is a fleet-wide bug"),
    "epicore search updateDocument": Outcome("updateDocument"),
    "epicore search double free": Outcome(),
    "echo \"terminate called": Outcome(),
    "epicore study": Outcome("15 crashes on 4 hosts"),
    "hosts --suspect": Outcome(r"^vm-17b483\n(?!vm-)"),
    "epicore hosts": Outcome(r"vm-17b483 +suspect"),
    "epicore mark": Outcome("SELECT mark = 'drained' FROM hosts WHERE host = 'vm-17b483'"),
    "agent --db": Outcome("SELECT count(*) = 1 FROM sampled_hosts", db="fleet.db"),
    "agent --spool": Outcome("SELECT count(*) = 1 FROM sampled_hosts WHERE host NOT GLOB 'vm-??????'"),
    "epicore digest": Outcome("Suspect hosts.*vm-17b483"),
    "epicore triage": Outcome("SELECT state = 'resolved' FROM clusters WHERE ticket = 'OPS-123'"),
    "epicore merge": Outcome("Merged ce846ae5143f into 69f571e93140"),
    "epicore undo": Outcome("Undid: Merged"),
    "epicore split": Outcome("no more frames would divide it|clusters would be made"),
    "epicore releases": Outcome(r"2\.4\.0 +3 "),
    "epicore report": Outcome(r"\d{3} pages"),
    "export --otlp": Outcome(r"\b15 spans"),
    r"epicore export .*\| jq": Outcome(r'^("vm-\w+"\n){15}$'),
    "serve s3:": Outcome("SELECT watched FROM sources WHERE source GLOB 's3:*' AND status = 'ok'"),
    "serve az:": stored(1, "az:"),
    "epicore serve": Outcome(r"http://127\.0\.0\.1:\d+"),
    r"curl .*/clusters\?": Outcome('"state":"open".*"more":true'),
    "curl -T releases": Outcome('"stored":true'),
    "curl -T core": Outcome('"added":1.*updateDocument'),
    "symbols push": Outcome(r"\b1 (sent|there already)"),
    "epicore upload": stored(3, "*/var/crash/"),
    "buildkite-agent annotate": Outcome("### epicore: 1 crash: 1 new", (3,)),
    "epicore run": Outcome("1 crash: 1 new", (3,)),
    "epicore backup": Outcome("SELECT count(*) > 60 FROM crashes", db="mnt/backup/epicore.db"),
    "epicore prune": Outcome(r"^[1-9]\d* specimens dropped"),
    "epicore delete": Outcome(r"\b2 crashes"),
    "'decode_row'": Outcome("^$"),  # the demo has no such function; store/test_sql.py checks the ten queries' answers
    "sql --json": Outcome(r"^\{"),
    "sql --views": Outcome("crash_rates"),
    "epicore sql": Outcome(r"misaligned-stack +15"),
    # The next command of the block shows whether these worked.
    r"^(export )?\w+=|epicore export >|curl .* -o ": Outcome(),
}


def outcome_of(example):
    if example.command.startswith(tuple(NOT_RUN)):
        return None
    if example.shown:
        return Outcome(statuses=(1,) if "\nproblem " in example.shown else (0,))
    return OUTCOMES[row_of(example)]


def row_of(example):
    row = next((row for row in OUTCOMES if re.search(row, example.command)), None)
    assert row, f"OUTCOMES does not say what this must do: {example.command}"
    return row


def examples_of(page):
    return [example for block in blocks(page.read_text()) for example in block]


@pytest.mark.parametrize("page", [page for page in PAGES if "```" in page.read_text()], ids=lambda page: page.name)
def test_the_examples_work_as_they_are_written(page, request, demo, tmp_path):
    workshop = Workshop(request, demo, tmp_path / "workshop")
    for block in blocks(page.read_text()):
        run_block(block, workshop, outcome_of)


@pytest.mark.parametrize("page, words", [
    ("epidemiology.md", ["clusters"]), ("epidemiology.md", ["hosts"]), ("epidemiology.md", ["study", "--where", "1"]),
    ("ingest.md", ["ingest", "core.4711"]), ("capture.md", ["doctor"])])
def test_every_key_that_a_command_prints_is_on_its_page(page, words, request, demo, tmp_path):
    folder = Workshop(request, demo, tmp_path / "workshop").folder
    keys = {key for row in lab.rows(*words, cwd=folder, status=None) for key in row}
    text = (lab.ROOT / "docs" / page).read_text()
    assert keys and [key for key in keys if f"`{key}`" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_later_command_reads_each_file_that_is_shown(page):
    examples = examples_of(page)
    for index, example in enumerate(examples):
        # A folder of rules is named as a whole, and a sidecar by its core.
        name = example.path.split("/")[0].removesuffix(".json")
        assert not name or any(f" {name}" in later.command for later in examples[index:] if not later.path)


def test_no_row_of_the_two_tables_is_left_over():
    commands = [each for page in PAGES for each in examples_of(page) if not each.path and not each.shown]
    assert [start for start in NOT_RUN if not any(each.command.startswith(start) for each in commands)] == []
    assert set(OUTCOMES) == {row_of(each) for each in commands if outcome_of(each)}


@pytest.mark.parametrize("text", ["```\nepicore hosts\n```", "```json\n{}\n```", "```console\n3 added\n```",
                                  "- item\n  ```sh\n  epicore hosts\n  ```", "```sh\nepicore frobnicate\n```"])
def test_a_block_that_nothing_covers_is_refused(text):
    with pytest.raises(AssertionError):
        [outcome_of(example) for block in blocks(text) for example in block]


@pytest.mark.parametrize("command", [
    "epicore ingest s3://other/", "curl https://epicore.example.test/", "curl http://epicore.example@other.test/",
    "curl other:9100/metrics", "epicore worker --queue other", "epicore backup /etc/copy.db", "epicore capture < core"])
def test_a_command_that_could_leave_the_test_is_refused_before_it_runs(command):
    with pytest.raises(AssertionError):
        places_in(command)


def test_shown_output_may_differ_only_in_what_varies():
    assert looks_like("3 added ...\n  f [leaf+0x26f0] 13%", "3 added, 1 failed\nf  [leaf+0x11] 9.5%\n")
    assert not looks_like("3 added...", "2 added") and not looks_like("3 added", "3 added, 1 failed")
