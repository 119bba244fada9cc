"""Every command's help has one shape, and a flag means one thing."""

import collections
import re
import shlex

import pytest

import lab
from commands import USE_OF, USES, flags_of, help_of

VALUES = {"N", "SIZE", "DURATION", "TIME", "FILE", "DIR", "URL", "NAME", "TEXT", "SQL", "PATTERN", "KEY=VALUE", "KEY",
          "PATH", "REGEX", "AMOUNT", "ADDRESS", "SOURCE"}


def test_the_list_has_every_command_and_so_has_the_table_of_these_tests():
    listed = re.findall(r"^  (\S+(?: \S+)?)  +[a-z].*[^.]$", lab.run("--help").stdout, re.MULTILINE)
    files = [file.stem.replace("_", " ") for file in (lab.ROOT / "cli" / "commands").glob("*/*.c")]
    assert listed == list(USE_OF) and sorted(listed) == sorted(files)


@pytest.mark.parametrize("use", USES, ids=str)
def test_help_has_a_usage_line_a_description_the_options_and_examples(use):
    usage, description, *options, examples = help_of(use.name).split("\n\n")
    assert re.fullmatch(rf"usage: epicore {use.name} .*", usage) and "[OPTION...]" in usage
    assert re.fullmatch(r"[A-Z].*\.", description, re.DOTALL)
    assert [part.splitlines()[0] for part in options] == ["Options:", "Options of every command:"]
    assert list(flags_of(use.name))[-4:] == ["--db", "--symbols", "--json", "--help"]
    assert [line for part in (description, *options) for line in part.splitlines() if len(line) > 100] == []
    heading, *lines = examples.splitlines()
    assert heading == "Examples:" and lines
    for line in lines:
        words = shlex.split(re.search(rf"epicore {use.name}\b(.*?)( -- | \| |$)", line)[1])
        assert [word for word in words if word[:2] == "--" and word.split("=")[0] not in flags_of(use.name)] == []


def test_a_flag_takes_one_kind_of_value_in_every_command():
    kinds = collections.defaultdict(set)
    for use in USES:
        for flag, value in flags_of(use.name).items():
            kinds[flag].add(value)
            assert not value or value in VALUES or re.fullmatch(r"[a-z]+(\|[a-z]+)+", value), (use.name, flag)
    assert {flag: values for flag, values in kinds.items() if len(values) > 1} == {}


@pytest.mark.parametrize("words", ["help import hosts", "import help hosts", "import hosts -h", "--help import hosts",
                                   "import hosts x --help"])
def test_help_is_asked_for_in_any_usual_way(words):
    assert lab.run(*words.split()).stdout == help_of("import hosts")


def test_a_family_lists_its_commands():
    asked, unasked = lab.run("symbols", "--help"), lab.run("symbols", status=2)
    assert asked.stdout == unasked.stderr and unasked.stdout == ""
    assert re.findall(r"^  (\S+ \S+)", asked.stdout, re.MULTILINE) == ["symbols missing", "symbols push"]
    assert lab.run(status=2).stderr == lab.run("help").stdout
