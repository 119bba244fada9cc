"""What the analyzer's tests share."""

import itertools

import pytest

import lab


@pytest.fixture(scope="session")
def odd(tmp_path_factory):
    """odd(SCENARIO...) is a core of victims/odd.c, with frame pointers unless told otherwise."""
    folder = tmp_path_factory.mktemp("odd")
    binaries = {pointers: lab.build("odd.c", folder / str(pointers) / "odd", compiler)
                for pointers, compiler in ((True, lab.FRAME_POINTERS), (False, lab.NO_FRAME_POINTERS))}
    names = (folder / f"core.{number}" for number in itertools.count())
    return lambda *arguments, pointers=True: lab.dump([binaries[pointers], *arguments], next(names))
