"""A disk that fills at a chosen write."""

import mmap
import struct

import pytest

import lab

PLENTY = 1 << 60


class Disk:
    """Give `env` to epicore."""

    def __init__(self, library, path):
        path.write_bytes(struct.pack("qq", PLENTY, 0))
        with open(path, "r+b") as file:
            self.numbers = mmap.mmap(file.fileno(), 0)
        self.env = {"LD_PRELOAD": library, "FULL_DISK": path}

    def fill_after(self, writes):
        struct.pack_into("qq", self.numbers, 0, writes, 0)

    def free(self):
        """Gives how many writes were refused."""
        struct.pack_into("q", self.numbers, 0, PLENTY)
        return struct.unpack("qq", self.numbers)[1]


@pytest.fixture
def disk(tmp_path, tmp_path_factory):
    library = tmp_path_factory.getbasetemp() / "full_disk.so"
    if not library.exists():
        lab.build("full_disk.c", library, "gcc -shared -fPIC", "-ldl")
    return Disk(library, tmp_path / "disk")
