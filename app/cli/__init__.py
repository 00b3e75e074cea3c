"""The command line. Each command imports what it needs when it runs, so that `--help` answers at once."""

import os


def main() -> None:
    # Lookalike spreads work over processes and threads itself. These libraries would each add a pool.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    from app.cli.commands import run

    run()
