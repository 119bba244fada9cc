"""Runs a program under gdb, and delivers SIGUSR2 just after GNU libunwind's setcontext has loaded %rsp. In
production a timer lands there by chance; nothing else is changed. Writes ./core if the program dies of it.

usage: gdb -nx -batch -x aim_signal.py --args PROGRAM [ARGUMENT...]
"""

import gdb  # type: ignore[import]

MOST_STEPS = 200


def stack_pointer() -> int:
    return int(gdb.parse_and_eval("(unsigned long) $rsp"))


def main() -> None:
    for setting in ("confirm off", "disable-randomization off", "debuginfod enabled off", "breakpoint pending on",
                    "auto-load off"):
        gdb.execute(f"set {setting}")
    gdb.execute("tbreak _Ux86_64_setcontext")
    gdb.execute("run")
    entered_at = stack_pointer()
    for _ in range(MOST_STEPS):
        if stack_pointer() > entered_at:
            break
        gdb.execute("stepi")
    gdb.execute("signal SIGUSR2")
    if gdb.selected_inferior().pid:
        gdb.execute("continue")  # through the fatal-signal handler
        gdb.execute("gcore core")


main()
