"""The manual against the program."""

import re

import pytest

import lab
from examples import PAGES

FLAG = r"(?<!\S)--[a-z][a-z-]*"
OTHER_PROGRAMS_FLAGS = {"--long", "--no-breaks"}  # zstd's and doctest's
SOURCE_FOLDERS = ["analyzer", "base", "ci", "cli", "docker", "epidemiology", "host", "ingest", "net", "notify",
                  "packaging", "record", "rules", "schema", "scripts", "server", "triage", "web"]


def quoted(page):
    return set(re.findall(r"`([^`\n]+)`", (lab.ROOT / "docs" / page).read_text()))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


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
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


@pytest.fixture(scope="module")
def flags():
    """Of each command, as its help lists them."""
    commands = re.findall(r"^  (\S+(?: \S+)?)  ", lab.run("--help").stdout, re.MULTILINE)
    return {name: set(re.findall(FLAG, lab.run(*name.split(), "--help").stdout)) for name in commands}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_flags_in_the_prose_exist(page, flags):
    for span in re.findall(r"`([^`\n]+)`", page.read_text()):
        words = span.removeprefix("build/").removeprefix("epicore ")
        command = next((name for name in flags if f"{words} ".startswith(f"{name} ")), None)
        if command or span.startswith("--"):
            known = flags[command] if command else set().union(OTHER_PROGRAMS_FLAGS, *flags.values())
            assert set(re.findall(FLAG, span)) <= known, span


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_a_page_names_exist(page):
    named = re.findall(rf"`((?:{'|'.join(SOURCE_FOLDERS)}|tests)/[\w./-]*)", page.read_text())
    assert [path for path in named if not (lab.ROOT / path).exists()] == []


def test_the_pages_that_the_code_names_exist():
    named = lab.shell("grep", "-rIoh", r"docs/[a-z]*\.md", *SOURCE_FOLDERS, cwd=lab.ROOT).split()
    assert [page for page in set(named) if not (lab.ROOT / page).exists()] == []


def test_every_page_is_listed_in_the_readme():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []
