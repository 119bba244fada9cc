"""Reads the fenced blocks of the manual, and runs them.

A page's blocks run in order, in a fresh copy of the folder that workshop.py prepares. The opening fence says
what a block is:

    ```sh               commands, each of which has a row in test_examples.py that says what it must do
    ```console          commands after "$ ", each with its output; "..." stands for any text
    ```sql              a query, which is given to `epicore sql --json`
    ```yaml             a job for GitHub Actions, GitLab or Buildkite
    ```FORMAT PATH      a file, which is saved under that path for a later command of the page to read

Variables, and commands that run until they are stopped, last to the end of their block.
"""

import contextlib
import itertools
import re
import shlex
import signal
import subprocess
from typing import NamedTuple

import yaml

import lab
from packing import eventually, put

PAGES = [lab.ROOT / "README.md", *sorted((lab.ROOT / "docs").glob("*.md"))]
LONG_RUNNING = re.compile(r"epicore (serve|agent|worker|ingest .*--watch)")
LOG_NUMBERS = itertools.count()
# Ids, addresses, line numbers, percentages and sparklines differ from one run of the demo to the next.
VARYING = r"\b[0-9a-f]{12,}\b|\+0x[0-9a-f]+|(?<=\.cc:)\d+|[\d.]+%|[▁-█]+"


class Example(NamedTuple):
    command: str
    shown: str = ""  # its output, if the manual has it
    path: str = ""  # if it is a file, and `command` its text


class Outcome(NamedTuple):
    """What a command must do. `proof` is a pattern that it prints, or a SELECT that becomes true of `db`."""
    proof: str = ""
    statuses: tuple = (0,)
    db: str = "epicore.db"


def blocks(text):
    """A list of examples for each fenced block."""
    fences = re.findall(r"^[ >]*(?:```|~~~)", text, re.MULTILINE)
    found = re.findall(r"^```([^\n]*)\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    assert len(fences) == 2 * len(found), "a block is indented, or fenced in another way"
    return [examples(body, *kind.split()) for kind, body in found]


def examples(body, kind="", path=""):
    if path:
        return [Example(body, path=path)]
    if kind == "sh":
        return [Example(line) for line in re.findall(r"(?:.*\\\n)*.+", body)]
    if kind == "console" and body.startswith("$ "):
        return [Example(*pair) for pair in re.findall(r"^\$ ((?:.*\\\n)*.+)\n((?:(?!\$ ).*\n)*)", body, re.MULTILINE)]
    if kind == "sql":
        return [Example(f"epicore sql --json {shlex.quote(body)}")]
    assert kind == "yaml", f"nothing runs this block:\n{body}"
    return [Example(job_script(yaml.safe_load(body)))]


def job_script(job):
    """A CI job's variables and commands, as its system would give them to a shell."""
    if "jobs" in job:
        steps = [(step.get("env", {}), step["run"]) for step in job["jobs"]["test"]["steps"] if "run" in step]
    elif "steps" in job:
        steps = [(step["env"], step["command"].replace("$$", "$")) for step in job["steps"]]
    else:
        steps = [({"CI_DEFAULT_BRANCH": "main", **job["test"]["variables"]}, "\n".join(job["test"]["script"]))]
    script = "".join("".join(f"export {name}={value}\n" for name, value in variables.items()) + f"{commands}\n"
                     for variables, commands in steps)
    return re.sub(r"\$\{\{ secrets\.(\w+) \}\}", r"$\1", script)


def looks_like(shown, output):
    def plain(text):
        return re.sub(r"\s+", "", re.sub(VARYING, "#", text))
    return re.fullmatch(".*".join(re.escape(plain(part)) for part in shown.split("...")), plain(output))


def run_block(block, workshop, outcome_of):
    """`outcome_of(example)` is None for one that is not to be run."""
    for example in block:
        if example.path:
            put(workshop.folder / example.path, workshop.with_real_crash(example.command))
    commands = [(example, outcome) for example in block if not example.path and (outcome := outcome_of(example))]
    with contextlib.ExitStack() as running:
        env = running.enter_context(workshop.serving("\n".join(example.command for example, _ in commands)))
        for example, outcome in commands:
            command = workshop.localized(example.command)
            if LONG_RUNNING.match(command):
                running.enter_context(in_background(command, outcome, workshop.folder, env))
                continue
            output, env = run_to_end(command, outcome, workshop.folder, env)
            assert is_proven(outcome, workshop.folder, output), f"{command}\n{output}"
            assert not example.shown or looks_like(example.shown, output), f"{command}\n{output}"


def is_proven(outcome, folder, output):
    if outcome.proof.startswith("SELECT"):
        done = lab.run("sql", outcome.proof, "--csv", "--db", folder / outcome.db, status=None)
        return done.stdout.endswith("\n1\n")
    return re.search(outcome.proof, output, re.DOTALL)


def shell(script):
    return [lab.tool("bash"), "-ae", "-o", "pipefail", "-c", script]


def run_to_end(command, outcome, folder, env):
    """Gives its output, and the variables that it leaves."""
    done = subprocess.run(shell(f"trap 'env -0 > .variables' EXIT\n{command}"), cwd=folder, env=env, text=True,
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
    assert done.returncode in outcome.statuses, f"{command}\nexit {done.returncode}: {done.stdout}{done.stderr}"
    variables = dict(pair.split("=", 1) for pair in (folder / ".variables").read_text().split("\0")[:-1])
    return done.stdout + done.stderr * bool(outcome.proof), variables


@contextlib.contextmanager
def in_background(command, outcome, folder, env):
    """Waits for its proof. At the end it must stop cleanly on SIGTERM."""
    def works():
        assert process.poll() is None, "it ended"
        return is_proven(outcome, folder, log.read_text())

    log = folder / f".{next(LOG_NUMBERS)}.log"
    with log.open("w") as out:
        process = subprocess.Popen(shell(f"exec {command}"), cwd=folder, env=env, stdin=subprocess.DEVNULL,
                                   stdout=out, stderr=out)
    try:
        eventually(works)
        yield
        process.send_signal(signal.SIGTERM)
        assert process.wait(120) == 0
    finally:
        process.kill()
        process.wait()
        print(command, log.read_text(), sep="\n")  # pytest shows it if the page fails
