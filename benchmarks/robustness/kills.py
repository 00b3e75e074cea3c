"""Kill the indexer, the server, backups, restores, migrations and clearing at random, and see that nothing is lost.

python -m benchmarks.robustness.kills [--kills 100] [--seed 0]
"""

import argparse
import tempfile
from pathlib import Path

from tests.kills import run

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        tally = run(Path(directory), options.kills, options.seed)
    print(", ".join(f"{count} {what}" for what, count in tally.items()) + "; nothing was lost.")
