"""Crashes a small C++ service a few hundred times, and gives each core a simulated host and time.

usage: PYTHONPATH=scripts python3 -m demo FOLDER [--scale 0.2]

FOLDER gets leaf (the service), cores/ with a sidecar for each core, hosts.csv, samples.jsonl and planted.txt.
"""

import argparse
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from demo.cores import Service
from demo.history import write_samples
from demo.story import HOT_SITE, Crash, Story


def choose_dumper(service: Service, probe: Path) -> None:
    """A kernel may decline to dump although its settings allow it, as in some sandboxes."""
    if service.kernel_dumps and not service.crash("null_return", HOT_SITE, 0, probe):
        service.kernel_dumps = False
    if not service.kernel_dumps:
        print("The kernel keeps its cores elsewhere, so 'epicore run' takes them.", file=sys.stderr)
        if not service.crash("null_return", HOT_SITE, 0, probe):
            sys.exit("demo: 'epicore run' took no core either; in a container, allow ptrace")
    probe.unlink()


def make_cores(story: Story, service: Service, folder: Path) -> None:
    def make(numbered: tuple[int, Crash]) -> bool:
        number, crash = numbered
        core = folder / f"core.{number:03}"
        if made := service.crash(crash.fault, crash.site, crash.passes, core):
            core.with_name(f"{core.name}.json").write_text(json.dumps(story.sidecar(crash)) + "\n")
        return made

    made = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for crashed in pool.map(make, enumerate(story.crashes)):
            made += crashed
            if sys.stderr.isatty():
                print(f"\r{made} of {len(story.crashes)} cores", end="", file=sys.stderr)
    print(f"\r{made} real cores are in {folder}. Their hosts, times and counters are simulated.", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="of the number of crashes")
    options = parser.parse_args()
    if os.uname().machine != "x86_64":
        sys.exit("demo: its faults are those of x86-64; name some cores of your own instead")
    folder = options.folder.resolve()
    if (folder / "cores").exists():
        sys.exit(f"demo: {folder} has cores already; name a new folder")
    (folder / "cores").mkdir(parents=True)
    story, service, probe = Story(options.scale), Service(folder / "leaf"), folder / "probe"
    choose_dumper(service, probe)
    if not service.crash("race", HOT_SITE, 0, probe):
        print("libunwind's race did not fire here, so the demo has only the NULL returns that imitate it.",
              file=sys.stderr)
        story.crashes = [crash for crash in story.crashes if crash.fault != "race"]
    probe.unlink(missing_ok=True)
    make_cores(story, service, folder / "cores")
    story.write_inventory(folder / "hosts.csv")
    write_samples(story, folder / "samples.jsonl")
    story.write_answers(folder / "planted.txt")


main()
