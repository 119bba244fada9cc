"""Runs each libFuzzer target of the sanitized build from real seeds, for EPICORE_FUZZ_SECONDS (default 1).
A target without seeds of its own here starts from the files in tests/fuzz/seeds/NAME/, if there are any."""

import os
import shutil
import subprocess

import pytest

import lab
import packing

FUZZ = lab.ROOT / "tests" / "fuzz"
SECONDS = int(os.environ.get("EPICORE_FUZZ_SECONDS", 1))
CRASHES = [("slipped_rsp", "nested"), ("null_return_slot", "deferred"), ("failed_assert", "altstack"),
           ("flipped_pointer",), ("null_call", "none", 3)]


def seed_core(corpus, core_of):
    """Specimens are small cores."""
    db = corpus.parent / "seeds.db"
    lab.run("ingest", *(core_of(*crash) for crash in CRASHES), "--db", db)
    for row in lab.sql(db, "SELECT id FROM crashes"):
        lab.run("show", row["id"], "--specimen", corpus / row["id"], "--db", db)


def seed_runtimes(corpus, core_of):
    """The specimen of a crash of Python, from which the target takes the state that it damages."""
    db, source = corpus.parent / "seeds.db", "import ctypes; sorted([1], key=lambda _: ctypes.string_at(0))"
    lab.run("ingest", lab.dump(["/usr/bin/python3", "-c", source], corpus.parent / "python"), "--db", db)
    lab.run("show", lab.sql(db, "SELECT id FROM crashes")[0]["id"], "--specimen", corpus / "python", "--db", db)


def seed_binary(corpus, core_of):
    lab.build("library.c", corpus / "library", "gcc -O2 -shared -fPIC -Wl,-z,noseparate-code")
    lab.build("library.c", corpus / "packed", "gcc -O2 -g -gz -shared -fPIC -Wl,-z,noseparate-code")
    lab.build("freestanding.c", corpus / "arm", "clang --target=aarch64-linux-gnu -O2 -nostdlib -static -fuse-ld=lld")
    lab.shell("dwp", "-e", lab.build("library.c", corpus / "split", "gcc -O2 -gdwarf-4 -gsplit-dwarf -shared -fPIC"))
    (corpus / "go").write_bytes(b"\xf0\xff\xff\xff\0\0\1\x08\2" + bytes(55) + b"\x48" + bytes(128))
    (corpus / "name").write_text("_ZN5store5IndexIiE4findB5cxx11Ev.isra.0")


def seed_variables(corpus, core_of):
    for name, compiler in {"gcc": "gcc -O2", "clang": "clang -O0"}.items():
        lab.build("culprits.c", corpus / name, f"{compiler} -g -shared -fPIC -Wl,-z,noseparate-code")


def seed_record(corpus, core_of):
    (corpus / "record").write_text(lab.run("analyze", "--json", core_of(*CRASHES[0])).stdout)
    (corpus / "time").write_text("Sat, 21 Mar 2026 10:00:00.5 +01:00")


def seed_containers(corpus, core_of):
    head = core_of(*CRASHES[0]).read_bytes()[:600]
    forms = [packing.compressed(tool, head) for tool in ("gzip", "zstd", "lz4", "xz", "bzip2")]
    forms += [packing.apport(forms[0], 30, "Date: Sun Mar  1 10:00:00 2026\n"), packing.tar({"a": forms[1]})[:2048],
              packing.zipped({"core": head, "core.json": b"{}"})]
    forms.append(forms[-1][:14] + bytes(12) + forms[-1][26:200])  # a zip whose sizes were never written
    for number, data in enumerate(forms):
        (corpus / str(number)).write_bytes(data)


@pytest.mark.parametrize("name", sorted(path.stem.removeprefix("fuzz_") for path in FUZZ.glob("fuzz_*.c")))
def test_no_input_crashes_leaks_or_hangs(name, tmp_path, core_of):
    fuzzer, corpus = lab.EPICORE.parent / "tests" / f"fuzz_{name}", tmp_path / "corpus"
    if not fuzzer.exists():
        pytest.skip("the fuzzers are in the sanitized build")
    corpus.mkdir()
    if (FUZZ / "seeds" / name).exists():
        shutil.copytree(FUZZ / "seeds" / name, corpus, dirs_exist_ok=True)
    if seed := globals().get(f"seed_{name}"):
        seed(corpus, core_of)
    limits = ["-seed=1", f"-max_total_time={SECONDS}", "-timeout=30"]
    done = subprocess.run([fuzzer, corpus, *limits], cwd=tmp_path, env=lab.environment(), capture_output=True,
                          text=True, errors="replace")
    assert done.returncode == 0, done.stderr[-6000:]
    print(name, *(line for line in done.stderr.splitlines() if "DONE" in line))
