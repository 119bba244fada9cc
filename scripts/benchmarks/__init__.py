"""The topics of scripts/bench. A topic is a module in a folder here, with `def run(bench: Bench) -> None`."""
