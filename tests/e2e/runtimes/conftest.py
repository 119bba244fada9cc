"""What the tests of language runtimes share."""

import itertools

import pytest

import lab
from packing import compressed, ingest, put

SAME = ("label", "tags", "signature", "frames", "message", "labels", "tid")


@pytest.fixture(scope="session")
def rows_library(tmp_path_factory):
    return lab.build("runtimes/rows.c", tmp_path_factory.mktemp("rows") / "librows.so", "gcc -O2 -g -shared -fPIC")


@pytest.fixture
def check_every_source(mock, tmp_path):
    """Checks that a core gives one record from a file, by ranges, from a stream, and from the specimen of each."""
    numbers = itertools.count()

    def check(core):
        whole, data = lab.analyze(core), core.read_bytes()
        mock.objects["core"] = data
        for source in f"{mock.url}/core", put(tmp_path / "core.zst", compressed("zstd", data, "-1")):
            db = tmp_path / f"{next(numbers)}.db"
            ingest(db, source)
            lab.run("show", whole["id"], "--specimen", db.with_suffix(".specimen"), "--db", db)
            for record in *lab.rows("export", "--db", db), lab.analyze(db.with_suffix(".specimen")):
                assert {key: record[key] for key in SAME} == {key: whole[key] for key in SAME}
        assert not any(request.headers["Range"].endswith("-") for request in mock.requests if request.key == "core")
    return check
