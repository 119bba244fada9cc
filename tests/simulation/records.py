"""The facts of a record that lead the built-in rules to each label or tag."""

import json
import zlib
from typing import Any

Record = dict[str, Any]

SEGV = {"signal": "SIGSEGV", "si_code": "SEGV_MAPERR"}
ABORT = {"signal": "SIGABRT", "si_code": "SI_TKILL", "features": {"aborted": True, "sender": "self"}}
FACTS: dict[str, Record] = {
    "null-deref": {**SEGV, "fault_address": "0x10", "features": {"near_null": True, "access": "read"}},
    "bad-access": {**SEGV, "fault_address": "0x7f31c0de1000", "features": {"access": "write"}},
    "bit-flip": {**SEGV, "fault_address": "0x457f31c0de10", "features": {"flipped_bit": 46}},
    "misaligned-stack": {**SEGV, "features": {"stack_slip": 8}},
    "return-to-null": {**SEGV, "features": {"arrival": "return", "target": "0x0"}},
    "call-to-null": {**SEGV, "features": {"arrival": "call", "target": "0x0"}},
    "abort": ABORT,
    "assertion": {**ABORT, "message": "Assertion `ready' failed."},
    "heap-corruption": {**ABORT, "message": "free(): invalid pointer"},
    "illegal-instruction": {"signal": "SIGILL", "si_code": "ILL_ILLOPN"},
    "bus-error": {"signal": "SIGBUS", "si_code": "BUS_ADRERR"},
    "machine-check": {"signal": "SIGBUS", "si_code": "BUS_MCEERR_AR"},
    "external-signal": {"signal": "SIGABRT", "si_code": "SI_USER", "features": {"sender": "other-process"}},
}
REGISTERS = "rax rbx rcx rdx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip eflags".split()
CALLERS = ["rpc::Server::dispatch", "rpc::Worker::run", "ThreadPool::loop", "start_thread", "clone3"]


def frames(program: str, symbol: str, caller: str) -> list[Record]:
    return [{"module": program, "function": name, "offset": hex(zlib.crc32(name.encode()) >> 8), "trust": "cfi",
             "file": f"src/{name.split(':')[0]}.cc", "line": len(name) * 7} for name in (symbol, caller, *CALLERS)]


def members(record: Record) -> str:
    """Its JSON without the braces, to be joined with others."""
    return json.dumps(record)[1:-1]


RED_ZONE_WORDS = 16
BULK = members({"registers": dict.fromkeys(REGISTERS, "%#x"), "arch": "x86_64",
                "red_zone": [{"offset": -8 * (n + 1), "value": "%#x", "kind": "other"} for n in range(RED_ZONE_WORDS)]})


def bulk(seed: int) -> str:
    """The members that only give a record its real size: registers, a red zone and where its core is."""
    step = seed * 0x9E3779B97F4A7C15 % 2 ** 47
    words = tuple([step * n % 2 ** 47 for n in range(1, len(REGISTERS) + RED_ZONE_WORDS + 1)])
    return f'{BULK % words}, "pid": {seed % 99991}, "source": "az://cores/{seed:032x}/core.zst"'
