"""Simulated fleets with known causes, for the tests and the benchmarks. The records are made up."""
