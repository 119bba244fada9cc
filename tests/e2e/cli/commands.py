"""A right use of every command. The tests here spoil it in each way in turn, so a new command needs a row."""

import functools
import re
import shlex
from dataclasses import dataclass

import lab
from records import id_of

CRASH = id_of(0)


@dataclass(frozen=True)
class Use:
    name: str
    words: str  # {cluster}, {server} and {queue} are filled in
    database: str = "reads"  # or "makes", or "" for none
    summary: str = ""  # its closing line, as a pattern
    source: str = ""  # the word that names its input
    prints: bool = True  # by itself, and then it ends

    def __str__(self):
        return self.name


USES = [
    Use("analyze", "core", "", source="core"),
    Use("ingest", "core", "makes", "1 added, 1 new cluster", "core"),
    Use("symbols missing", ""),
    Use("reanalyze", "", summary="0 improved"),
    Use("reclassify", "", summary="0 changed in label, tags or signature, 1,001 unchanged"),
    Use("clusters", ""),
    Use("hosts", ""),
    Use("releases", "1.0 1.1"),
    Use("search", "main"),
    Use("show", CRASH),
    Use("study", "--where 1"),
    Use("digest", ""),
    Use("sql", "'SELECT id FROM crashes'"),
    Use("report", "--limit 1", summary=r"\d+ pages written; open report/index.html"),
    Use("triage", "{cluster} resolved"),
    Use("merge", "{cluster} {cluster}"),
    Use("split", "{cluster} --dry-run"),
    Use("mark", "web-1 drained"),
    Use("undo", "{cluster} --change 1"),
    Use("import crashes", "crashes.jsonl", "makes", "1 added", "crashes.jsonl"),
    Use("import hosts", "hosts.csv", "makes", "2 hosts stored", "hosts.csv"),
    Use("import metadata", "metadata.csv", "reads", "1 corrected", "metadata.csv"),
    Use("import profile", "profile.folded", "makes", "1 symbol stored, 1 program, 1 stack read", "profile.folded"),
    Use("import samples", "samples.jsonl", "makes", "1 sample added", "samples.jsonl"),
    Use("export", ""),
    Use("backup", "copy.db", summary=r"1,001 crashes copied to copy.db \([\d.]+ [KM]iB\)"),
    Use("prune", "", summary="0 specimens dropped"),
    Use("delete", "--where 1", summary="1,001 crashes deleted"),
    Use("serve", "--listen 127.0.0.1:0", "makes", prints=False),
    Use("worker", "--queue {queue} --server {server} --until-empty", "", prints=False),
    Use("agent", "--root host --count 1 --no-triggers", "makes", prints=False),
    Use("capture", "--root host --dir captured --keep-free 0 --no-binaries", ""),
    Use("doctor", "--root host", ""),
    Use("run", "-- true", "", prints=False),
    Use("upload", "core --server {server} --retries 0", "", source="core"),
    Use("symbols push", "program --server {server} --retries 0", "", source="program"),
]
USE_OF = {use.name: use for use in USES}


@functools.cache
def help_of(name):
    return lab.run(*name.split(), "--help").stdout


def flags_of(name):
    """{"--db": "FILE", "--json": ""}"""
    return dict(re.findall(r"^  (--[a-z-]+) ?(\S*)", help_of(name), re.MULTILINE))


def spelled(use, more="", **names):
    """Its words. Those of `more` come after its flags, and so win."""
    words = shlex.split(use.words.format(**names))
    end = words.index("--") if "--" in words else len(words)
    return [*use.name.split(), *words[:end], *shlex.split(more), *words[end:]]
