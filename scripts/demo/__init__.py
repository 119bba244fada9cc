"""The demo fleet of scripts/quickstart: real cores, with simulated hosts and times."""
