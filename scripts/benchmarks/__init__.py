"""The topics of scripts/bench. A topic is a module with `def run(bench: Bench) -> None`."""
