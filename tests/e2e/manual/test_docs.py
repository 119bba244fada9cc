"""The manual against the program."""

import re

import pytest

import lab

PAGES = [lab.ROOT / "README.md", *sorted((lab.ROOT / "docs").glob("*.md"))]


def quoted(page):
    return set(re.findall(r"`([^`\n]+)`", (lab.ROOT / "docs" / page).read_text()))


def keys_of(value):
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item)}
    if not isinstance(value, dict):
        return set()
    return {*value, *keys_of([item for key, item in value.items() if key not in ("registers", "labels")])}


def test_every_key_of_the_record_is_documented(core_of):
    keys = keys_of(lab.analyze(core_of("null_deref"), "--all-threads"))
    assert {"points_at", "tids", "stack_slip"} <= keys and keys - quoted("record.md") == set()


def test_every_label_and_tag_is_explained():
    assert {rule.stem for rule in (lab.ROOT / "rules").glob("*/*.rule")} - quoted("forensics.md") == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_commands_have_the_flags_shown(page):
    text = page.read_text()
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    commands = re.findall(r"^  (\S+(?: \S+)?)  ", lab.run("--help").stdout, re.MULTILINE)
    for line in re.findall(r"(?:^|`)(?:build/)?epicore ([a-z][^`\n|#]*)", text, re.MULTILINE):
        command = next((name for name in commands if f"{line} ".startswith(f"{name} ")), None)
        flags = re.findall(r"(?<!\S)--[a-z][a-z-]*", line)
        if command or flags:
            usage = lab.run(*(command or line).split(), "--help").stdout
            assert [flag for flag in flags if f"{flag} " not in usage] == [], line


def test_every_page_is_listed_in_the_readme():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_wrong_usage_exits_2_and_points_to_the_help():
    for words in (["frobnicate"], ["analyze"], ["analyze", "x", "--nope"], ["hosts", "--db"], ["hosts", "extra"]):
        assert "--help" in lab.run(*words, status=2).stderr
