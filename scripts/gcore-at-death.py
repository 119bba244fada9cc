"""Runs a program under gdb and writes ./core at the signal that would kill it, after any handler has run.
For machines whose kernel pipes cores to a collector.

usage: gdb -nx -batch -x gcore-at-death.py --args PROGRAM [ARGUMENT...]
"""

import re
import signal

import gdb  # type: ignore[import]

DUMPING = ["SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGSYS", "SIGQUIT"]


def has_handler(pid: int, number: int) -> bool:
    with open(f"/proc/{pid}/status") as status:
        caught = re.search(r"^SigCgt:\s*(\w+)", status.read(), re.MULTILINE)
    return bool(caught and int(caught[1], 16) >> (number - 1) & 1)


def main() -> None:
    for setting in ("confirm off", "disable-randomization off", "startup-with-shell on", "auto-solib-add off",
                    "debuginfod enabled off", "use-coredump-filter on"):
        gdb.execute(f"set {setting}")
    gdb.execute("handle all nostop noprint pass", to_string=True)
    gdb.execute(f"handle {' '.join(DUMPING)} stop print pass", to_string=True)
    gdb.execute("run")
    while pid := gdb.selected_inferior().pid:
        number = int(gdb.parse_and_eval("$_siginfo.si_signo"))
        if number == signal.SIGTRAP or not has_handler(pid, number):
            gdb.execute("gcore core")
            gdb.execute("kill")
            return
        gdb.execute("continue")


main()
