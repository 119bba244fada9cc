"""Writes hosts.csv and crashes.jsonl for a simulated fleet with faults, decoys and bugs that have causes.

usage: PYTHONPATH=tests python3 -m simulation --hosts 20000 --crashes 1000000 --out FOLDER
"""

import argparse
from pathlib import Path

from simulation.plants import eventful_fleet

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--hosts", type=int, default=500)
parser.add_argument("--crashes", type=int, default=5000)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", type=Path, required=True)
options = parser.parse_args()
eventful_fleet(options.seed, options.hosts, options.crashes).write(options.out)
