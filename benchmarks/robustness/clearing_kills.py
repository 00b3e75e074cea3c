"""Kill `duplicates --move-to` and `--put-back` at random moments, and see that nothing is lost.

    python -m benchmarks.robustness.clearing_kills [--kills 100] [--seed 0] [--other-drive DIR]

After each kill every file must be whole in its folder or among the moved ones, and the files to keep untouched.
A run that is then left to finish must leave the folder, the ids and the corrections exactly as they should be.
"""

import argparse
import tempfile
from pathlib import Path

from tests.clearing_kills import run

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--other-drive", type=Path, help="A directory on another drive, to move the copies to."
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        tally = run(Path(directory), options.kills, options.seed, options.other_drive)
    print(", ".join(f"{count} {what}" for what, count in tally.items()) + "; nothing was lost.")
