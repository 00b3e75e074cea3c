"""The command line. Each command imports what it needs when it runs, so that `--help` answers at once."""

import io
import os
import sys

# The shells' status for Ctrl-C, which typer gives too.
INTERRUPTED = 130


def main() -> None:
    # Lookalike spreads work over processes and threads itself. These libraries would each add a pool.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may hold what the locale cannot show
    try:
        from app.cli.commands import run

        run()
    except KeyboardInterrupt:  # during the imports
        sys.exit(INTERRUPTED)
