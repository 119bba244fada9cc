"""Edits real cores, for the damage and the hardware faults that cannot be had on demand."""

import struct

SEGMENT = struct.Struct("<IIQQQQQQ")
NT_PRSTATUS, NT_AUXV, NT_SIGINFO, NT_FILE = 1, 6, 0x53494749, 0x46494C45


class Core:
    def __init__(self, source):
        """From a path, or from bytes."""
        self.bytes = bytearray(source if isinstance(source, (bytes, bytearray)) else source.read_bytes())
        (count,) = struct.unpack_from("<H", self.bytes, 56)
        self.segments = [list(entry) for entry in SEGMENT.iter_unpack(self.bytes[64:64 + 56 * count])]

    def notes(self):
        """(type, offset of the header, offset of the body, size) of each."""
        at, size = next((entry[2], entry[5]) for entry in self.segments if entry[0] == 4)
        end = at + size
        while at < end:
            name_size, body_size, kind = struct.unpack_from("<III", self.bytes, at)
            body = at + 12 + (name_size + 3) // 4 * 4
            yield kind, at, body, body_size
            at = body + (body_size + 3) // 4 * 4

    def note(self, wanted):
        return next(body for kind, _, body, _ in self.notes() if kind == wanted)

    def hide_note(self, wanted):
        for kind, header, _, _ in list(self.notes()):
            if kind == wanted:
                struct.pack_into("<I", self.bytes, header + 8, 0x7F000000)
        return self

    def set_signal(self, number, code, address):
        struct.pack_into("<iiiiQ", self.bytes, self.note(NT_SIGINFO), number, 0, code, 0, address)
        return self

    def save(self, path):
        self.bytes[64:64 + 56 * len(self.segments)] = b"".join(SEGMENT.pack(*entry) for entry in self.segments)
        path.write_bytes(self.bytes)
        return path

    def with_segments(self, path, extra, contents=b""):
        """Saves a copy with `contents` appended, then a longer table, then its count in a section header."""
        image, table = self.bytes + contents + bytes(-len(self.bytes + contents) % 8), self.segments + extra
        struct.pack_into("<QQ", image, 32, len(image), len(image) + 56 * len(table))
        struct.pack_into("<HHHH", image, 56, 0xFFFF, 64, 1, 0)
        image += b"".join(SEGMENT.pack(*entry) for entry in table)
        path.write_bytes(image + struct.pack("<IIQQQQIIQQ", 0, 0, 0, 0, 0, 1, 0, len(table), 0, 0))
        return path
