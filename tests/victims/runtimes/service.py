"""A Python service whose native calls crash. usage: service.py SCENARIO LIBRARY [faulthandler]

Just before a crash it prints its own account of the stack, as JSON."""
import asyncio
import ctypes
import faulthandler
import json
import os
import sys
import threading
import time

native = ctypes.CDLL(sys.argv[2])


def noted(value):
    frame, frames = sys._getframe(1), []
    while frame:
        code = frame.f_code
        frames.append([getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno])
        frame = frame.f_back
    print(json.dumps(frames), flush=True)
    return value


def load_shard():
    return native.read_row(noted(None))


def load_index():
    return ctypes.string_at(0)


def load_names():
    return ctypes.string_at(0)


def drain_queue():
    noted(os.abort)()


def lose_state():
    ctypes.pythonapi.Py_FatalError(noted(b"the state is lost"))


def lose_rows():
    noted(ctypes.PyDLL(sys.argv[2])).lose_rows()


class Store:
    def __init__(self, depth):
        self.rows = list(self.größe(depth))

    def größe(self, depth):
        yield sorted(range(2), key=lambda row: [读取() for _ in range(depth)])


def 读取():
    native.read_row(noted(None))


def through_objects():
    for depth in [0] * 100 + [1]:  # often enough for the interpreter to specialize the calls
        Store(depth)


def through_callback():
    native.for_each_row(ctypes.CFUNCTYPE(None)(load_shard))


def through_coroutine():
    async def handle():
        await asyncio.sleep(0)
        load_shard()
    asyncio.run(handle())


def descend(depth=600):
    return descend(depth - 1) if depth else load_shard()


def overflow():
    sys.setrecursionlimit(10**7)
    callback = ctypes.CFUNCTYPE(None)(lambda: native.for_each_row(callback))
    native.for_each_row(callback)


def hold_gil():
    threading.Thread(target=wait_for_gil, daemon=True).start()
    ctypes.PyDLL(sys.argv[2]).stall()


def wait_for_gil():
    while True:
        time.sleep(0.001)


def dispatch(work):
    work()


if len(sys.argv) > 3:
    faulthandler.enable()
threading.stack_size(1 << 20)
threading.Thread(target=threading.Event().wait, daemon=True).start()
if sys.argv[1] == "main":
    load_shard()
threading.Thread(target=dispatch, args=[globals()[sys.argv[1]]]).start()
