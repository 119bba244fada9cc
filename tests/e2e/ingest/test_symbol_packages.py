"""Binaries and debug files inside packages, archives and container images."""

import json

import pytest

import lab
from packing import analysis, compressed, put, tar, zipped
from service import Service


def files_of(orphan_core):
    return {"usr/bin/leaf": orphan_core.stripped, "usr/lib/debug/leaf.debug": orphan_core.debug}


def make_deb(files, folder, method):
    for name, data in files.items():
        put(folder / "tree" / name, data)
    put(folder / "tree/DEBIAN/control", "Package: leaf\nVersion: 1\nArchitecture: all\nMaintainer: x\nDescription: x\n")
    (folder / "tree/DEBIAN").chmod(0o755)
    lab.shell("dpkg-deb", f"-Z{method}", "-z1", "-b", folder / "tree", folder / "made.deb")
    return (folder / "made.deb").read_bytes()


def make_rpm(files, folder):
    for name, data in files.items():
        put(folder / "tree" / name, data)
    spec = put(folder / "leaf.spec", "Name: leaf\nVersion: 1\nRelease: 1\nSummary: x\nLicense: x\nAutoReqProv: no\n"
                                     "%description\n%files\n/usr\n")
    lab.shell("rpmbuild", "-bb", "--buildroot", folder / "tree", "--define", f"_topdir {folder}",
              "--define", f"_dbpath {folder}/db", "--define", "_build_id_links none", spec)
    return next(folder.glob("RPMS/*/*.rpm")).read_bytes()


def make_image(files, _):
    """As `docker save` writes it: an archive of layers, which are archives themselves."""
    layers = [compressed("gzip", tar({name: data})) for name, data in files.items()]
    return tar({"index.json": b"{}", **{f"blobs/sha256/{number}": layer for number, layer in enumerate(layers)}})


PACKERS = {
    "leaf.deb": lambda files, folder: make_deb(files, folder, "xz"),
    "leaf.ddeb": lambda files, folder: make_deb(files, folder, "zstd"),
    "leaf.rpm": make_rpm,
    "leaf.tar.gz": lambda files, _: tar(files, "w:gz"),
    "leaf.zip": lambda files, _: zipped(files),
    "image.tar": make_image,
}


@pytest.mark.parametrize("name", PACKERS)
def test_a_package_is_read_by_itself_or_in_a_folder(name, orphan_core, tmp_path):
    package = put(tmp_path / "packages" / name, PACKERS[name](files_of(orphan_core), tmp_path))
    for place in package, package.parent:
        done = lab.run("analyze", orphan_core.path, "--symbols", place, "--json")
        assert analysis(json.loads(done.stdout)) == analysis(orphan_core.record) and not done.stderr


def test_a_package_is_unpacked_again_only_when_it_or_the_cache_has_changed(orphan_core, tmp_path):
    def analyze():
        record = lab.analyze(orphan_core.path, "--symbols", package, "--symbol-cache", cache)
        return record["frames"] == orphan_core.record["frames"]

    cache, package = tmp_path / "cache", put(tmp_path / "leaf.tar", tar({"leaf": orphan_core.stripped}))
    assert not analyze()
    put(package, tar(files_of(orphan_core)))
    assert analyze()
    cache_changed = cache.stat().st_mtime_ns
    assert analyze() and cache.stat().st_mtime_ns == cache_changed
    next(cache.glob("*/leaf.debug")).unlink()
    assert analyze()


def test_a_named_file_that_gives_too_little_gets_a_warning(orphan_core, tmp_path):
    whole = tar(files_of(orphan_core))
    room = max(map(len, files_of(orphan_core).values())) + 10
    for data, flags, words in ((b"notes", [], "is no binary"), (tar({"a": b"notes"}), [], "holds none"),
                               (whole[:len(orphan_core.stripped) + 4096], [], "leaf.debug: cut short"),
                               (whole, ["--symbol-cache-limit", room], "raise --symbol-cache-limit")):
        path = put(tmp_path / "symbols", data)
        done = lab.run("analyze", orphan_core.path, "--symbols", path, "--symbol-cache", tmp_path / words, *flags)
        assert f"--symbols {path}: " in done.stderr and words in done.stderr


def test_symbols_push_sends_the_files_of_a_package(orphan_core, tmp_path, db):
    package = put(tmp_path / "leaf.deb", make_deb(files_of(orphan_core), tmp_path, "gzip"))
    with Service(db) as service:
        sent = lab.rows("symbols", "push", package, "--server", service.url)
    assert {row["path"] for row in sent if row["sent"]} == {
        f"{package}#data.tar.gz#{name}" for name in files_of(orphan_core)}
    stored = db.with_name(f"{db.name}.symbols") / orphan_core.record["build_id"]
    assert (stored / "debuginfo").read_bytes() == orphan_core.debug


def test_a_pushed_dwp_package_gives_the_service_the_inlined_calls(tmp_path, db):
    binary = lab.build("odd.c", tmp_path / "release" / "odd", "gcc -O2 -gdwarf-4 -gsplit-dwarf")
    lab.shell("dwp", "-e", binary)
    next(binary.parent.glob("*.dwo")).unlink()
    core = lab.dump([binary, "inlined"], tmp_path / "dumped")
    with Service(db) as service:
        alone = lab.run("symbols", "push", f"{binary}.dwp", "--server", service.url, status=1)
        assert "with its binary" in alone.stderr
        for sent in True, False:
            rows = lab.rows("symbols", "push", binary.parent, "--server", service.url)
            assert [row["sent"] for row in rows] == [sent, sent]
        service.api("PUT", "/cores/core", core.read_bytes())
    assert lab.functions(lab.rows("export", "--db", db)[0]) == ["innermost", "inner", "inlined", "main"]


def test_each_entry_of_debuginfod_urls_is_used_or_gets_a_warning(orphan_core, mock, tmp_path):
    build = tmp_path / "buildid" / orphan_core.record["build_id"]
    put(build / "executable", orphan_core.stripped)
    put(build / "debuginfo", orphan_core.debug)
    urls = f"ima:enforcing {mock.url} ima:ignore bare.invalid file://{tmp_path}/"
    done = lab.run("analyze", orphan_core.path, "--json", env={"DEBUGINFOD_URLS": urls})
    assert analysis(json.loads(done.stdout)) == analysis(orphan_core.record) and not mock.requests
    assert "cannot check signatures" in done.stderr and "does not start with http://" in done.stderr
